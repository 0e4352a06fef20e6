package dev.aeloop.core;

/**
 * The part that package {@code net} plays in a tick. The defaults are for a loop that has never
 * opened a socket.
 */
public interface SocketLayer {
    /** Tells whether any socket is open, even one that is not watched. */
    default boolean hasOpenSockets() {
        return false;
    }

    /** Sends what has been written since the last flush. */
    default void flush() {}

    /** Tells whether any output is waiting for the next flush. */
    default boolean hasUnflushedOutput() {
        return false;
    }

    /** Does the work that normally arrives as tasks, which a nested tick does not run. */
    default void runNestedWork() {}

    /** Tells whether {@link #runNestedWork} has anything to do. */
    default boolean hasNestedWork() {
        return false;
    }
}
