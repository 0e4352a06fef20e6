package dev.aeloop.server.base.stats;

/** How fast a count has grown over its last few samples. */
final class Rate {
    private static final int SAMPLES = 16;

    private final long[] counts = new long[SAMPLES];
    private final long[] nanos = new long[SAMPLES];
    private long taken;

    void sample(long count, long nowNanos) {
        int at = (int) (taken++ % SAMPLES);
        counts[at] = count;
        nanos[at] = nowNanos;
    }

    double perSecond() {
        int newest = Math.floorMod(taken - 1, SAMPLES);
        int oldest = taken < SAMPLES ? 0 : (int) (taken % SAMPLES);
        long elapsedNanos = taken == 0 ? 0 : nanos[newest] - nanos[oldest];
        return elapsedNanos == 0 ? 0 : (counts[newest] - counts[oldest]) * 1e9 / elapsedNanos;
    }

    void reset() {
        taken = 0;
    }
}
