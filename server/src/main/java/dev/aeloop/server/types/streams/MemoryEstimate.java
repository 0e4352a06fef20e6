package dev.aeloop.server.types.streams;

import org.jspecify.annotations.Nullable;

/** A running estimate of memory use, which also adds to that of an enclosing whole. */
final class MemoryEstimate {
    private final @Nullable MemoryEstimate whole;
    private long bytes;

    MemoryEstimate(@Nullable MemoryEstimate whole) {
        this.whole = whole;
    }

    long bytes() {
        return bytes;
    }

    void add(long more) {
        bytes += more;
        if (whole != null) {
            whole.add(more);
        }
    }

    void release() {
        add(-bytes);
    }
}
