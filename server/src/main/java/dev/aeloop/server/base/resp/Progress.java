package dev.aeloop.server.base.resp;

/**
 * How much of one client's unfinished request has been checked. The parser goes on from there, so a
 * request that comes in many pieces still costs linear time.
 */
public final class Progress {
    /** Counts from the start of the request, since the bytes may move. */
    int checkedBytes;

    /** Is 0 unless the request is an array. */
    int missingWords;

    void set(int checkedBytes, int missingWords) {
        this.checkedBytes = checkedBytes;
        this.missingWords = missingWords;
    }
}
