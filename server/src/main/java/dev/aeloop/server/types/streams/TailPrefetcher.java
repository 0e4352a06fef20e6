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
    @Override
    public Type type() {
        return Type.STREAM;
    }

    @Override
    public long fetch(Pages pages, long[] places, int count) {
        NativeMemory memory = pages.memory();
        long sum = 0;
        int tails = 0;
        for (int i = 0; i < count; i++) {
            sum += memory.getByte(places[i] + StreamValue.ROOT_BYTES - 1);
            int tail = memory.getInt(places[i] + StreamEntries.TAIL);
            places[tails] = tail;
            tails += tail == NONE || tail == ROOT ? 0 : 1;
        }
        for (int i = 0; i < tails; i++) {
            places[i] = pages.read((int) places[i]);
        }
        for (int i = 0; i < tails; i++) {
            sum += memory.getByte(places[i] + NodePages.NODE_HEADER_BYTES);
            places[i] += memory.getUnsignedShort(places[i] + NodePages.END) - 1;
        }
        for (int i = 0; i < tails; i++) {
            sum += memory.getByte(places[i]);
        }
        return sum;
    }
}
