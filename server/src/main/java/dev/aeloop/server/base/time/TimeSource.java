package dev.aeloop.server.base.time;

import java.time.Instant;

/** Where a {@link Clock} gets its time. Tests supply one that moves only when they say so. */
public interface TimeSource {
    TimeSource SYSTEM =
            new TimeSource() {
                @Override
                public long monotonicNanos() {
                    return System.nanoTime();
                }

                @Override
                public Instant now() {
                    return Instant.now();
                }
            };

    long monotonicNanos();

    Instant now();
}
