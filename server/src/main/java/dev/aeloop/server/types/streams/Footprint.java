package dev.aeloop.server.types.streams;

import org.jspecify.annotations.Nullable;

/** A running estimate of memory, which also counts towards a larger one. */
final class Footprint {
    private final @Nullable Footprint whole;
    private long bytes;

    Footprint(@Nullable Footprint whole) {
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
