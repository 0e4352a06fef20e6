package dev.aeloop.server.storage.keyspace;

/**
 * Remembers which entry a hash led to, so that a key that was just prefetched or looked up is found
 * again without the index. Keys may share a hash, so the caller still compares them. A table has to
 * {@link #forget} a hash whenever an entry with it moves or is removed.
 */
final class RecentEntries {
    private static final int SLOTS = 256;

    /** Each holds a table's id and a hash. */
    private final long[] tags = new long[SLOTS];

    private final int[] refs = new int[SLOTS];
    private int lastTableId;

    int newTableId() {
        return ++lastTableId;
    }

    /** Returns the ref of an entry with this hash, or {@link KeyTable#NONE} if none is known. */
    int get(int tableId, int hash) {
        int slot = hash & (SLOTS - 1);
        return tags[slot] == tag(tableId, hash) ? refs[slot] : KeyTable.NONE;
    }

    void put(int tableId, int hash, int ref) {
        tags[hash & (SLOTS - 1)] = tag(tableId, hash);
        refs[hash & (SLOTS - 1)] = ref;
    }

    void forget(int hash) {
        refs[hash & (SLOTS - 1)] = KeyTable.NONE;
    }

    private static long tag(int tableId, int hash) {
        return ((long) tableId << Integer.SIZE) | Integer.toUnsignedLong(hash);
    }
}
