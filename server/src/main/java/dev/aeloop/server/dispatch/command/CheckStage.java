package dev.aeloop.server.dispatch.command;

/**
 * The checks that a request meets once its command is known, its arity is right, and its client is
 * logged in and has the right to make it. They run in this order, which is Redis's, and the first
 * one that refuses or postpones the request ends them.
 */
public enum CheckStage {
    /** An embedded server's injected faults. They come first, so that no state hides one. */
    FAULT,
    /** {@code OOM}, over {@code maxmemory}. */
    MEMORY,
    /** {@code MISCONF}, while writes could not be kept. */
    DISK_ERROR,
    /** {@code NOREPLICAS}. */
    ENOUGH_REPLICAS,
    /** {@code READONLY}. */
    READ_ONLY_REPLICA,
    /** A subscriber in RESP2 may only manage its subscriptions. */
    SUBSCRIBER_MODE,
    /** {@code MASTERDOWN}. */
    STALE_REPLICA,
    /** {@code LOADING}. */
    LOADING,
    /** {@code BUSY}. */
    BUSY_SCRIPT,
    /** {@code CLIENT PAUSE}, and the pause of writes in {@code FAILOVER} and {@code SHUTDOWN}. */
    PAUSE,
    /** A write waits for a snapshot that is too far behind. */
    SNAPSHOT;

    /** Tells whether its gates may postpone a request. The others only refuse. */
    boolean postpones() {
        return this == FAULT || this == PAUSE || this == SNAPSHOT;
    }
}
