package dev.aeloop.server.storage.index;

import static dev.aeloop.server.storage.index.Members.NONE;

import dev.aeloop.server.storage.slab.NativeMemory;
import java.util.ArrayList;
import java.util.List;

/**
 * Pulls into the CPU cache what a batch of lookups in member tables will read: an index slot, the
 * start of a page, and an entry. Each step works out all of its addresses first, and then reads
 * them in a loop that is short enough for the cache misses to overlap.
 */
public final class MemberPrefetcher {
    private final NativeMemory memory;
    private final List<MemberTable> tables;
    private final int[] hashes;
    private final int[] ids;
    private final long[] pages;
    private final long[] addresses;
    private final MemberPage layout;

    public MemberPrefetcher(NativeMemory memory, int maxLookups) {
        this.memory = memory;
        tables = new ArrayList<>(maxLookups);
        hashes = new int[maxLookups];
        ids = new int[maxLookups];
        pages = new long[maxLookups];
        addresses = new long[maxLookups];
        layout = new MemberPage(memory);
    }

    /** Adds a lookup. The table must stay as it is until {@link #fetch}. */
    public void add(MemberTable table, int hash) {
        hashes[tables.size()] = hash;
        tables.add(table);
    }

    /**
     * Prefetches, and starts a new batch. The caller keeps the meaningless result, so that the JIT
     * keeps the reads.
     */
    public long fetch() {
        int count = tables.size();
        for (int i = 0; i < count; i++) {
            addresses[i] = tables.get(i).index.homeOrZero(hashes[i]);
        }
        long sum = memory.touchLines(addresses, count);
        int found = 0;
        for (int i = 0; i < count; i++) {
            MemberTable table = tables.get(i);
            int id =
                    addresses[i] == 0
                            ? NONE
                            : table.index.candidateFrom(addresses[i], hashes[i], 0);
            if (id != NONE) {
                ids[found] = id;
                pages[found++] = table.entries.readPage(id);
            }
        }
        tables.clear();
        sum += memory.touchLines(pages, found);
        for (int i = 0; i < found; i++) {
            addresses[i] = layout.entry(pages[i], MemberEntries.placeOf(ids[i]));
        }
        return sum + memory.touchLines(addresses, found);
    }
}
