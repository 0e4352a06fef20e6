package dev.aeloop.server.features.diagnostics;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.LongSummaryStatistics;

/**
 * The latency spikes of one event: the worst of each second, for the last {@value #MAX_SAMPLES}
 * seconds that had one.
 */
final class LatencyTimeSeries {
    static final int MAX_SAMPLES = 160;

    private static final int GRAPH_ROWS = 4;

    record Sample(long unixSeconds, long millis) {}

    private final Deque<Sample> samples = new ArrayDeque<>();
    private long worstMillis;

    void add(long unixSeconds, long millis) {
        worstMillis = Math.max(worstMillis, millis);
        boolean sameSecond = !samples.isEmpty() && latest().unixSeconds == unixSeconds;
        long earlierMillis = sameSecond ? samples.removeLast().millis : 0;
        samples.addLast(new Sample(unixSeconds, Math.max(millis, earlierMillis)));
        if (samples.size() > MAX_SAMPLES) {
            samples.removeFirst();
        }
    }

    /** Returns them oldest first. */
    List<Sample> samples() {
        return List.copyOf(samples);
    }

    Sample latest() {
        return samples.getLast();
    }

    /** Returns the all-time worst, which may be from a sample that has been dropped. */
    long worstMillis() {
        return worstMillis;
    }

    LongSummaryStatistics summary() {
        return samples.stream().mapToLong(Sample::millis).summaryStatistics();
    }

    /**
     * Draws a bar for each sample, scaled from one row for the lowest to all rows for the highest.
     */
    String graph(String event, long nowSeconds) {
        long low = summary().getMin();
        long high = summary().getMax();
        var graph = new StringBuilder();
        graph.append(event + " - high " + high + " ms, low " + low + " ms");
        graph.append(" (all time high " + worstMillis + " ms)\n");
        for (int row = GRAPH_ROWS - 1; row >= 0; row--) {
            for (Sample sample : samples) {
                boolean reaches = (sample.millis - low) * (GRAPH_ROWS - 1) >= (high - low) * row;
                graph.append(reaches ? '#' : ' ');
            }
            graph.append('\n');
        }
        graph.append("From " + (nowSeconds - samples.getFirst().unixSeconds) + " s ago");
        return graph.append(" to " + (nowSeconds - latest().unixSeconds) + " s ago\n").toString();
    }
}
