package dev.aeloop.poll;

import dev.aeloop.sys.Memory;

/** A poller's {@code struct timespec}. */
final class Timeout implements AutoCloseable {
    private static final int TIMESPEC_BYTES = 16;

    /** Kernels may refuse a very long wait. Capping it costs only one empty tick a day. */
    private static final long MAX_NANOS = 24 * 3600 * 1_000_000_000L;

    private final long timespec = Memory.allocate(TIMESPEC_BYTES);

    /** Returns the pointer to pass, which is null for {@link Poller#FOREVER}. */
    long of(long timeoutNanos) {
        if (timeoutNanos == Poller.FOREVER) {
            return 0;
        }
        Memory.putTimespec(timespec, Math.min(timeoutNanos, MAX_NANOS));
        return timespec;
    }

    @Override
    public void close() {
        Memory.free(timespec);
    }
}
