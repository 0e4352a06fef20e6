package dev.aeloop.poll;

import java.io.IOException;

/**
 * Waits for descriptors, like the {@code aeApi} functions of Redis. Readiness is level-triggered,
 * and masks are those of {@link Mask}.
 */
public interface Poller extends AutoCloseable {
    /** The timeout of a wait that only an event or a wake-up ends. */
    long FOREVER = Long.MAX_VALUE;

    /**
     * Collects what a poll finds, and merges a descriptor's directions if they come apart. It runs
     * no handler, so a poller is never re-entered.
     */
    @FunctionalInterface
    interface Sink {
        void ready(int descriptor, int mask);
    }

    /** Makes room for descriptors below {@code capacity}. It is called before any other method. */
    void resize(int capacity);

    /** Changes a descriptor's mask to a different one. If that fails, nothing has changed. */
    void change(int descriptor, int oldMask, int newMask) throws IOException;

    /**
     * Waits until something is ready, a wake-up or signal comes, or the whole timeout has passed.
     */
    void poll(long timeoutNanos, Sink sink) throws IOException;

    /** Ends the current wait, or else the next. It may be called on any thread, until close. */
    void wakeUp();

    /** Reads the monotonic clock on which this poller's timeouts pass. */
    default long nanoTime() {
        return System.nanoTime();
    }

    @Override
    void close();

    /** Converts a timeout for calls that take milliseconds, rounding up; -1 is for ever. */
    static int toMillis(long timeoutNanos) {
        return timeoutNanos == FOREVER
                ? -1
                : (int) Math.min(-Math.floorDiv(-timeoutNanos, 1_000_000), Integer.MAX_VALUE);
    }
}
