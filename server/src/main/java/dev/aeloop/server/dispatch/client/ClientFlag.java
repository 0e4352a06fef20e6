package dev.aeloop.server.dispatch.client;

/** A state that a client is in until it leaves it or is reset, and its flag in CLIENT LIST. */
public enum ClientFlag {
    /** It replays a journal, whose commands have been allowed already and so pass every gate. */
    REPLAYING("M"),
    REPLICA("S"),
    MONITOR("O"),
    SUBSCRIBED("P"),
    MULTI("x"),
    TRACKING("t"),
    TRACKING_BROKEN_REDIRECT("R"),
    TRACKING_BROADCAST("B"),
    /** A key that it watches has changed. */
    DIRTY_CAS("d"),
    /** A command that it tried to queue was refused. */
    DIRTY_EXEC(""),
    NO_EVICT("e"),
    NO_TOUCH("T"),
    REPLY_OFF(""),
    REPLY_SKIP_NEXT(""),
    REPLY_SKIP("");

    final String flag;

    ClientFlag(String flag) {
        this.flag = flag;
    }

    int bit() {
        return 1 << ordinal();
    }
}
