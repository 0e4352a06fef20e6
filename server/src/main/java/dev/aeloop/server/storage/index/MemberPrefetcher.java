package dev.aeloop.server.storage.index;

import dev.aeloop.server.storage.pages.PageStore;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;
import java.util.ArrayList;
import java.util.List;

/**
 * Pulls into the CPU cache what a batch of lookups in member tables will read: an index slot, a
 * slot of the directory, the start of a page, and an entry. Each step works out all of its
 * addresses first, and then reads them in a loop that is short enough for the cache misses to
 * overlap.
 */
public final class MemberPrefetcher {
    private static final int PAGE_START_BYTES =
            MemberPage.HEADER_BYTES + MemberPage.PLACES * MemberPage.END_BYTES;

    /** Covers a short member with its value. */
    private static final int ENTRY_BYTES = 40;

    private final NativeMemory memory;
    private final Pages pages;
    private final MemberPage layout;
    private final List<MemberTable> tables;
    private final int[] hashes;
    private final int[] ids;
    private final long[] places;

    public MemberPrefetcher(PageStore store, int maxLookups) {
        memory = store.memory();
        pages = new Pages(store);
        layout = new MemberPage(memory);
        tables = new ArrayList<>(maxLookups);
        hashes = new int[maxLookups];
        ids = new int[maxLookups];
        places = new long[2 * maxLookups];
    }

    /** Adds a lookup. The table must not be empty, and must stay as it is until {@link #fetch}. */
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
            places[2 * i] = tables.get(i).index.segmentPage(hashes[i]);
            places[2 * i + 1] = tables.get(i).entries.directory.arrayPage();
        }
        long sum = pages.prefetch(places, 2 * count, 0);
        for (int i = 0; i < count; i++) {
            places[i] = tables.get(i).index.homeOrZero(hashes[i]);
        }
        sum += memory.touch(places, count, 4 * IndexSegments.SLOT_BYTES);
        int found = 0;
        for (int i = 0; i < count; i++) {
            MemberTable table = tables.get(i);
            int id = table.index.candidateFrom(places[i], hashes[i], 0);
            if (id != HashIndex.NONE) {
                ids[found] = id;
                places[found++] = table.entries.directory.pageAddress(MemberEntries.slotOf(id));
            }
        }
        tables.clear();
        for (int i = 0; i < found; i++) {
            places[i] = memory.getInt(places[i]);
        }
        sum += pages.prefetch(places, found, PAGE_START_BYTES);
        for (int i = 0; i < found; i++) {
            places[i] = layout.entry(places[i], MemberEntries.placeOf(ids[i]));
        }
        return sum + memory.touch(places, found, ENTRY_BYTES);
    }
}
