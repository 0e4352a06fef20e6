package dev.aeloop.server.storage.slab;

import java.util.function.LongSupplier;

/**
 * One ceiling for several {@link Slabs}. The server refuses writes while the budget {@linkplain
 * #isExhausted is exhausted}. A margin above the ceiling lets running commands finish, and lets
 * compaction work. Past the margin, allocation fails.
 */
public final class Budget {
    /** The lowest ceiling. Finding the real one may be slow, so that waits until this is used. */
    public static final long MIN_BYTES = 8 << 20;

    private static final int MARGIN_DIVISOR = 16;

    private LongSupplier ceiling = () -> Long.MAX_VALUE;
    private long usedBytes;
    private boolean exhausted;

    public void setCeiling(LongSupplier bytes) {
        ceiling = bytes;
        count(0);
    }

    public long ceilingBytes() {
        return Math.max(ceiling.getAsLong(), MIN_BYTES);
    }

    public long usedBytes() {
        return usedBytes;
    }

    public boolean isExhausted() {
        return exhausted;
    }

    void requireRoom(int bytes) {
        if (exhausted && usedBytes + bytes - ceilingBytes() > marginBytes()) {
            throw new OutOfMemoryError(
                    "max-native-memory is used up, at " + ceilingBytes() + " bytes");
        }
    }

    void count(int bytes) {
        usedBytes += bytes;
        exhausted = usedBytes > MIN_BYTES && usedBytes > ceilingBytes();
    }

    private long marginBytes() {
        return Math.max(ceilingBytes() / MARGIN_DIVISOR, MIN_BYTES);
    }
}
