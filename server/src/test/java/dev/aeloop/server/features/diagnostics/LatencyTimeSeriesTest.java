package dev.aeloop.server.features.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LatencyTimeSeriesTest {
    private final LatencyTimeSeries spikes = new LatencyTimeSeries();

    @Test
    void keepsTheWorstOfEachSecond() {
        spikes.add(1, 20);
        spikes.add(1, 10);
        spikes.add(2, 5);
        assertThat(spikes.samples())
                .containsExactly(
                        new LatencyTimeSeries.Sample(1, 20), new LatencyTimeSeries.Sample(2, 5));
    }

    @Test
    void forgetsOldSamplesButNotTheWorst() {
        IntStream.range(0, 200).forEach(second -> spikes.add(second, 1000 - second));
        assertThat(spikes.samples()).hasSize(LatencyTimeSeries.MAX_SAMPLES);
        assertThat(spikes.summary().getMax()).isEqualTo(960);
        assertThat(spikes.worstMillis()).isEqualTo(1000);
    }

    @Test
    void drawsABarForEachSample() {
        spikes.add(1, 10);
        spikes.add(2, 40);
        spikes.add(5, 20);
        assertThat(spikes.graph("command", 6).lines())
                .containsExactly(
                        "command - high 40 ms, low 10 ms (all time high 40 ms)",
                        " # ",
                        " # ",
                        " ##",
                        "###",
                        "From 5 s ago to 1 s ago");
    }
}
