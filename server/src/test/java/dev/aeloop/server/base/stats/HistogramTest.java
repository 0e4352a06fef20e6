package dev.aeloop.server.base.stats;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class HistogramTest {
    @Test
    void agreesWithTheSortedDurations() {
        var random = new Random(1);
        long[] durations = new long[5000];
        Arrays.setAll(durations, unused -> random.nextLong(1L << random.nextInt(40)));
        var histogram = new Histogram();
        Arrays.stream(durations).forEach(histogram::add);
        Arrays.sort(durations);
        for (int percent = 0; percent <= 100; percent++) {
            long exact = durations[Math.max(durations.length * percent / 100 - 1, 0)];
            assertThat(histogram.percentileNanos(percent)).isBetween(exact, exact + exact / 64);
        }
        for (int power = 0; power < 50; power++) {
            long bound = 1L << power;
            assertThat(histogram.countBelow(bound))
                    .isEqualTo(Arrays.stream(durations).filter(nanos -> nanos < bound).count());
        }
    }

    @Test
    void countsDurationsOutsideItsRange() {
        var histogram = new Histogram();
        histogram.add(-1);
        histogram.add(Long.MAX_VALUE);
        assertThat(histogram.count()).isEqualTo(2);
    }
}
