package dev.aeloop.server.dispatch.client;

/**
 * A reason why a client's commands do not run. Unless it is throttled, it is still read, so that
 * its leaving is seen.
 */
public enum Hold {
    /** It will close once its replies have left. */
    CLOSING,
    /** It has more unread replies than it may. */
    OUTPUT_FULL,
    /** Its command waits for a key. */
    BLOCKED,
    /** Its next command was postponed by a gate, such as that of CLIENT PAUSE. */
    PAUSED,
    /** Its next command is {@linkplain Client#throttle put off} until the server has caught up. */
    THROTTLED;

    int bit() {
        return 1 << ordinal();
    }
}
