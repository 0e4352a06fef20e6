package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.storage.slab.Slabs;

/**
 * The first 8 bytes of an entry, and the layout that they describe.
 *
 * <pre>
 * header | key or handle | string, inline value or handle | padding | expire time, position
 * </pre>
 *
 * A handle refers to one of the {@link HeapObjects}. The expire time and its position in {@link
 * Expires} are there only if the key has a TTL. From its lowest bit the header holds the
 * allocator's bits, 5 for flags, 10 and 16 for the two lengths, and 24 for {@link LruLfu}.
 */
final class EntryHeader {
    static final int BYTES = Long.BYTES;
    static final int HANDLE_BYTES = Integer.BYTES;
    static final int EXPIRY_BYTES = Long.BYTES + Integer.BYTES;

    static final long ALLOCATOR_MASK = (1L << Slabs.RESERVED_BITS) - 1;
    static final long EXPIRES = 1L << Slabs.RESERVED_BITS;
    static final long HEAP_KEY = EXPIRES << 1;
    static final long HEAP_VALUE = EXPIRES << 2;

    /** Differs from the table's mark while a running {@link Snapshot} has not saved the entry. */
    static final long SNAPSHOT_MARK = EXPIRES << 3;

    /**
     * The value is a label from {@link InlineValueKinds}, followed by an {@link InlineValue}'s
     * bytes.
     */
    static final long INLINE_VALUE = EXPIRES << 4;

    static final int MAX_KEY_BYTES = (1 << 10) - 1;
    static final int MAX_STRING_BYTES =
            Slabs.MAX_BLOCK_BYTES - BYTES - MAX_KEY_BYTES - EXPIRY_BYTES;
    static final int LRU_LFU_MASK = (1 << 24) - 1;

    private static final int KEY_SHIFT = 14;
    private static final int VALUE_SHIFT = 24;
    private static final int VALUE_MASK = 0xffff;
    private static final int LRU_LFU_SHIFT = 40;

    private EntryHeader() {}

    static long forKey(int keyBytes) {
        return keyBytes > MAX_KEY_BYTES
                ? HEAP_KEY | (HANDLE_BYTES << KEY_SHIFT)
                : (long) keyBytes << KEY_SHIFT;
    }

    static long withString(long header, int stringBytes) {
        long cleared = header & ~(HEAP_VALUE | INLINE_VALUE | ((long) VALUE_MASK << VALUE_SHIFT));
        return cleared | ((long) stringBytes << VALUE_SHIFT);
    }

    static long withHeapValue(long header) {
        return withString(header, HANDLE_BYTES) | HEAP_VALUE;
    }

    static long withInlineValue(long header, int inlineBytes) {
        return withString(header, InlineValueKinds.LABEL_BYTES + inlineBytes) | INLINE_VALUE;
    }

    /**
     * Marks an inline value as moved to the heap. Its handle overwrites the label, and the entry
     * keeps its size, so that the bytes can move back.
     */
    static long materialized(long header) {
        return (header & ~INLINE_VALUE) | HEAP_VALUE;
    }

    static long withExpiry(long header, boolean expires) {
        return expires ? header | EXPIRES : header & ~EXPIRES;
    }

    static long withLruLfu(long header, int lruLfu) {
        return (header & ((1L << LRU_LFU_SHIFT) - 1)) | ((long) lruLfu << LRU_LFU_SHIFT);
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

    static int lruLfu(long header) {
        return (int) (header >>> LRU_LFU_SHIFT);
    }

    static int entryBytes(long header) {
        return valueEnd(header) + (has(header, EXPIRES) ? EXPIRY_BYTES : 0);
    }
}
