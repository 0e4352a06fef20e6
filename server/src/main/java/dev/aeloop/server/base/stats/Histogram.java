package dev.aeloop.server.base.stats;

import dev.aeloop.server.base.bytes.Arithmetic;

/** A histogram of durations. Each bucket's width is at most 1/64 of its values. */
public final class Histogram {
    private static final int PRECISION_BITS = 6;
    private static final long MAX_NANOS = (1L << 40) - 1;

    private final long[] counts = new long[bucket(MAX_NANOS) + 1];

    public void add(long nanos) {
        counts[bucket(Arithmetic.clamp(nanos, 0, MAX_NANOS))]++;
    }

    public long count() {
        return countBelow(MAX_NANOS + 1);
    }

    /** Counts the durations that are shorter than a power of two. */
    public long countBelow(long nanos) {
        long count = 0;
        for (int i = Math.min(bucket(nanos), counts.length) - 1; i >= 0; i--) {
            count += counts[i];
        }
        return count;
    }

    /**
     * Returns the upper bound of the bucket that holds a percentile, or 0 if there are no samples.
     */
    public long percentileNanos(double percent) {
        long wanted = Math.max(Math.round(count() * percent / 100), 1);
        for (int i = 0; i < counts.length; i++) {
            wanted -= counts[i];
            if (wanted <= 0) {
                return lowest(i + 1) - 1;
            }
        }
        return 0;
    }

    private static int bucket(long nanos) {
        int shift = Math.max(Long.SIZE - 1 - PRECISION_BITS - Long.numberOfLeadingZeros(nanos), 0);
        return (shift << PRECISION_BITS) + (int) (nanos >>> shift);
    }

    private static long lowest(int bucket) {
        int shift = Math.max((bucket >>> PRECISION_BITS) - 1, 0);
        return (long) (bucket - (shift << PRECISION_BITS)) << shift;
    }
}
