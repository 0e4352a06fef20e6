package dev.aeloop;

import java.io.IOException;

/** The handler of a {@link Descriptor}'s file events. It runs on the loop's thread. */
@FunctionalInterface
public interface FileHandler {
    /**
     * Called once in each tick for as long as the descriptor is ready. If it throws, the descriptor
     * is unwatched and the exception goes to the loop's error handler.
     *
     * @param mask every watched direction that fired, not only the one this handler is for
     */
    void ready(Descriptor descriptor, int mask) throws IOException;
}
