package dev.aeloop.server.types.streams;

import static dev.aeloop.server.storage.pages.Pages.NONE;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.ValuePrefetcher;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * Prefetches where XADD writes: the root, and both ends of the last node's first page. Each cache
 * miss on the way there has a loop of its own, so that those of all the streams overlap.
 */
final class TailPrefetcher implements ValuePrefetcher {
    /** The start of the field names, which follow a node's header. */
    private static final int NAMES_BYTES = 16;

    @Override
    public Type type() {
        return Type.STREAM;
    }

    @Override
    public long fetch(Pages pages, long[] places, int count) {
        NativeMemory memory = pages.memory();

        int tails = 0;
        for (int i = 0; i < count; i++) {

            int tail = memory.getInt(places[i] + StreamEntries.TAIL);
            places[tails] = tail;
            tails += tail == NONE || tail == ROOT ? 0 : 1;
        }
        long sum = pages.prefetch(places, tails, NodePages.NODE_HEADER_BYTES + NAMES_BYTES);
        for (int i = 0; i < tails; i++) {

            places[i] += memory.getUnsignedShort(places[i] + NodePages.END) - 1;
        }
        return sum + memory.touch(places, tails);
    }
}
