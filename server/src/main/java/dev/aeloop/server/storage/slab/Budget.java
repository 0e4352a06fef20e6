package dev.aeloop.server.storage.slab;

import java.util.function.LongSupplier;

/**
 * Holds several {@link Slabs} under one ceiling. Writes are to be refused while it {@linkplain
 * #isExhausted is spent}. A margin above the ceiling lets those that have begun finish, and lets
 * compaction work; past that, allocation fails.
 */
public final class Budget {
    /** Finding a ceiling may be slow, so up to here none is asked for. */
    public static final long MIN_BYTES = 8 << 20;

    private static final int MARGIN_DIVISOR = 16;

    private LongSupplier ceiling = () -> Long.MAX_VALUE;
    private long usedBytes;
    private boolean spent;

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
        return spent;
    }

    void requireRoom(int bytes) {
        if (spent && usedBytes + bytes - ceilingBytes() > marginBytes()) {
            throw new OutOfMemoryError(
                    "max-native-memory is used up, at " + ceilingBytes() + " bytes");
        }
    }

    void count(int bytes) {
        usedBytes += bytes;
        spent = usedBytes > MIN_BYTES && usedBytes > ceilingBytes();
    }

    private long marginBytes() {
        return Math.max(ceilingBytes() / MARGIN_DIVISOR, MIN_BYTES);
    }
}
