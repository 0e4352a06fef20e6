package dev.aeloop.server.features.memory;

import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.time.Clock;
import java.util.concurrent.TimeUnit;

/** Measures how long the data has been over {@code maxmemory}, for INFO. */
final class EvictionExceededTime {
    private final Clock clock;
    private boolean over;
    private long sinceNanos;
    private long earlierNanos;

    EvictionExceededTime(Clock clock) {
        this.clock = clock;
    }

    void begin() {
        if (!over) {
            over = true;
            sinceNanos = clock.nanos();
        }
    }

    void end() {
        earlierNanos += currentNanos();
        over = false;
    }

    void reset() {
        earlierNanos = 0;
        over = false;
    }

    void describe(InfoFields out) {
        long current = currentNanos();
        out.add(
                        "total_eviction_exceeded_time",
                        TimeUnit.NANOSECONDS.toMillis(earlierNanos + current))
                .add("current_eviction_exceeded_time", TimeUnit.NANOSECONDS.toMillis(current));
    }

    private long currentNanos() {
        return over ? clock.nanos() - sinceNanos : 0;
    }
}
