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
    // Offsets in a page that are one and two cache lines after its header.
    private static final int SECOND_LINE = 64 - Pages.HEADER_BYTES;
    private static final int THIRD_LINE = SECOND_LINE + 64;

    /** Covers a short member with its value. */
    private static final int ENTRY_BYTES = 40;

    private final NativeMemory memory;
    private final Pages pages;
    private final MemberPage layout;
    private final List<MemberTable> tables;
    private final int[] hashes;
    private final int[] ids;
    private final long[] places;
    private final long[] directories;

    public MemberPrefetcher(PageStore store, int maxLookups) {
        memory = store.memory();
        pages = new Pages(store);
        layout = new MemberPage(memory);
        tables = new ArrayList<>(maxLookups);
        hashes = new int[maxLookups];
        ids = new int[maxLookups];
        directories = new long[maxLookups];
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
        pages.locate(places, 2 * count);
        for (int i = 0; i < count; i++) {
            directories[i] = places[2 * i + 1];
        }
        for (int i = 0; i < count; i++) {
            places[i] = tables.get(i).index.homeOrZero(hashes[i]);
        }
        long sum = memory.touch(places, count, 0, 3 * IndexSegments.SLOT_BYTES);
        sum += memory.touch(directories, count, -Pages.HEADER_BYTES, SECOND_LINE);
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
        pages.locate(places, found);
        sum +=
                memory.touch(places, found, -Pages.HEADER_BYTES, SECOND_LINE)
                        + memory.touch(places, found, 0, THIRD_LINE);
        for (int i = 0; i < found; i++) {
            places[i] = layout.entry(places[i], MemberEntries.placeOf(ids[i]));
        }
        return sum + memory.touch(places, found, 0, ENTRY_BYTES);
    }
}
