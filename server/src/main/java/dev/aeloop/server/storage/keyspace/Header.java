package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.storage.slab.Slabs;

/**
 * The first 8 bytes of an entry, and the layout that they describe.
 *
 * <pre>
 * header | key, or its box | string, flat collection, or a value's box | padding | deadline, its position
 * </pre>
 *
 * The last two are there only if the entry expires. From its lowest bit the header holds the
 * allocator's bits, 5 for flags, 10 and 16 for the two lengths, and 24 for the time of last use.
 */
final class Header {
    static final int BYTES = Long.BYTES;
    static final int BOX_BYTES = Integer.BYTES;
    static final int EXPIRY_BYTES = Long.BYTES + Integer.BYTES;

    static final long ALLOCATOR_MASK = (1L << Slabs.RESERVED_BITS) - 1;
    static final long EXPIRES = 1L << Slabs.RESERVED_BITS;
    static final long BOXED_KEY = EXPIRES << 1;
    static final long BOXED_VALUE = EXPIRES << 2;

    /** Differs from the table's while a {@link Snapshot} is owed the entry. */
    static final long MARK = EXPIRES << 3;

    /** The value is a label and the bytes of a {@link Flat} collection. */
    static final long FLAT_VALUE = EXPIRES << 4;

    static final int MAX_KEY_BYTES = (1 << 10) - 1;
    static final int MAX_STRING_BYTES =
            Slabs.MAX_BLOCK_BYTES - BYTES - MAX_KEY_BYTES - EXPIRY_BYTES;
    static final int USE_MASK = (1 << 24) - 1;

    private static final int KEY_SHIFT = 14;
    private static final int VALUE_SHIFT = 24;
    private static final int VALUE_MASK = 0xffff;
    private static final int USE_SHIFT = 40;

    private Header() {}

    static long forKey(int keyBytes) {
        return keyBytes > MAX_KEY_BYTES
                ? BOXED_KEY | (BOX_BYTES << KEY_SHIFT)
                : (long) keyBytes << KEY_SHIFT;
    }

    static long withString(long header, int stringBytes) {
        long cleared = header & ~(BOXED_VALUE | FLAT_VALUE | ((long) VALUE_MASK << VALUE_SHIFT));
        return cleared | ((long) stringBytes << VALUE_SHIFT);
    }

    static long withBoxedValue(long header) {
        return withString(header, BOX_BYTES) | BOXED_VALUE;
    }

    static long withFlatValue(long header, int flatBytes) {
        return withString(header, FlatKinds.LABEL_BYTES + flatBytes) | FLAT_VALUE;
    }

    /** The box takes the label's place, and the room of the bytes is kept for their return. */
    static long opened(long header) {
        return (header & ~FLAT_VALUE) | BOXED_VALUE;
    }

    static long withExpiry(long header, boolean expires) {
        return expires ? header | EXPIRES : header & ~EXPIRES;
    }

    static long withUse(long header, int use) {
        return (header & ((1L << USE_SHIFT) - 1)) | ((long) use << USE_SHIFT);
    }

    static boolean has(long header, long flag) {
        return (header & flag) != 0;
    }

    static int keyBytes(long header) {
        return (int) (header >>> KEY_SHIFT) & MAX_KEY_BYTES;
    }

    static int valueOffset(long header) {
        return BYTES + keyBytes(header);
    }

    static int valueBytes(long header) {
        return (int) (header >>> VALUE_SHIFT) & VALUE_MASK;
    }

    static int valueEnd(long header) {
        return valueOffset(header) + valueBytes(header);
    }

    static int use(long header) {
        return (int) (header >>> USE_SHIFT);
    }

    static int entryBytes(long header) {
        return valueEnd(header) + (has(header, EXPIRES) ? EXPIRY_BYTES : 0);
    }
}
