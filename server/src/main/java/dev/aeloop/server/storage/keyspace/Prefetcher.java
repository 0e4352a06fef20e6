package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.storage.index.MemberTable;
import java.util.ArrayList;
import java.util.List;

/**
 * Warms the cache for the keys of a batch. A look-up misses twice, at the slot and at the entry.
 * Done here for all keys together, in loops whose reads do not wait for each other, the misses
 * overlap. Nothing depends on the result: each command looks its key up again.
 */
public final class Prefetcher {
    private static final int MAX_KEYS = 64;

    private final SipHash hasher;
    private final int[] hashes = new int[MAX_KEYS];
    private final int[] refs = new int[MAX_KEYS];
    private int count;

    // For the keys that come with a member: the key's place, and the member's hash.
    private final int[] owners = new int[MAX_KEYS];
    private final int[] memberHashes = new int[MAX_KEYS];
    private final List<MemberTable> tables = new ArrayList<>(MAX_KEYS);
    private int memberCount;

    @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping the reads.
    private long prefetchSum;

    public Prefetcher(Keyspace keyspace) {
        hasher = keyspace.hasher;
    }

    public boolean isFull() {
        return count == MAX_KEYS;
    }

    public void add(Bytes key) {
        hashes[count++] = key.hash(hasher);
    }

    /** Adds a key, and a member that will be looked up in its collection. */
    public void add(Bytes key, Bytes member) {
        owners[memberCount] = count;
        memberHashes[memberCount++] = member.hash(hasher);
        add(key);
    }

    /** Reads what the added keys will need, and forgets them. */
    public void fetch(Database db) {
        int keys = count;
        int members = memberCount;
        count = 0;
        memberCount = 0;
        if (keys < 2) {
            return;
        }
        KeyTable table = db.table;
        long sum = table.index.prefetch(hashes, keys);
        for (int i = 0; i < keys; i++) {
            refs[i] = table.index.candidate(hashes[i], 0);
        }
        prefetchSum = sum + table.slabs.touch(refs, keys);
        if (members > 0) {
            fetchMembers(table, members);
        }
    }

    private void fetchMembers(KeyTable keys, int members) {
        for (int i = 0; i < members; i++) {
            int ref = refs[owners[i]];
            Value value = ref == KeyTable.NONE ? null : keys.heapValue(ref);
            MemberTable table = value == null ? null : value.memberTable();
            if (table != null) {
                memberHashes[tables.size()] = memberHashes[i];
                tables.add(table);
            }
        }
        prefetchSum += MemberTable.prefetch(tables, memberHashes);
        tables.clear();
    }
}
