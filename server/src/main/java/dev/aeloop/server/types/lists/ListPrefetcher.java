package dev.aeloop.server.types.lists;

import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.ValuePrefetcher;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * Prefetches one end of linked lists. Each cache miss on the way there has a loop of its own, so
 * that those of all the lists overlap.
 */
record ListPrefetcher(ListEnd end) implements ValuePrefetcher {
    @Override
    public Type type() {
        return Type.LIST;
    }

    @Override
    public long fetch(Pages pages, long[] places, int count) {
        NativeMemory memory = pages.memory();

        int linked = 0;
        for (int i = 0; i < count; i++) {
            int page = ListRoot.pageAt(memory, places[i], end);
            places[linked] = page;
            linked += page == Pages.ROOT ? 0 : 1;
        }
        long sum = pages.prefetch(places, linked, ListChunks.PAGE_HEADER_BYTES);
        for (int i = 0; i < linked; i++) {
            places[i] = ListChunks.outermostByte(memory, places[i], end);
        }
        return sum + memory.touch(places, linked);
    }
}
