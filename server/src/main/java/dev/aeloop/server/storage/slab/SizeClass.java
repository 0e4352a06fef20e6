package dev.aeloop.server.storage.slab;

/** The sizes that blocks come in: every 8 bytes up to 1 KiB, and then 16 to each doubling. */
final class SizeClass {
    static final int MIN_BYTES = 16;
    static final int MAX_BYTES = 128 * 1024;

    private static final int FINE_BITS = 10;
    private static final int FINE_CLASSES = (1 << FINE_BITS) / Long.BYTES;
    private static final int STEP_BITS = 4;
    private static final int STEPS = 1 << STEP_BITS;

    static final int COUNT = of(MAX_BYTES) + 1;

    private SizeClass() {}

    /** Returns the smallest class that holds {@code bytes}. */
    static int of(int bytes) {
        int last = Math.max(bytes, MIN_BYTES) - 1;
        if (last < (1 << FINE_BITS)) {
            return last / Long.BYTES + 1;
        }
        int topBit = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(last);
        int step = (last >>> (topBit - STEP_BITS)) - STEPS;
        return FINE_CLASSES + (topBit - FINE_BITS) * STEPS + step + 1;
    }

    static int bytes(int sizeClass) {
        if (sizeClass <= FINE_CLASSES) {
            return sizeClass * Long.BYTES;
        }
        int coarse = sizeClass - FINE_CLASSES;
        return (STEPS + coarse % STEPS) << (FINE_BITS - STEP_BITS + coarse / STEPS);
    }
}
