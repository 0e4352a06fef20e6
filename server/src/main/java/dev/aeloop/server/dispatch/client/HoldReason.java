package dev.aeloop.server.dispatch.client;

/**
 * A reason why a client's commands do not run. Unless the client is throttled, its socket is still
 * read, so that a disconnect is noticed.
 */
public enum HoldReason {
    /** It will close once its replies have been sent. */
    CLOSING,
    /** Its output queue is over the high-water mark, or all clients' queues are full. */
    OUTPUT_FULL,
    /** Its command waits for a key. */
    BLOCKED,
    /** Its next command was postponed by a check, such as that of CLIENT PAUSE. */
    PAUSED,
    /**
     * Its next command is {@linkplain Client#throttle postponed} until the server has caught up.
     */
    THROTTLED;

    int bit() {
        return 1 << ordinal();
    }
}
