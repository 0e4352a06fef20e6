package dev.aeloop.server.storage.pages;

import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.storage.slab.Slabs;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Maps the numbers of pages to their blocks, so that a block can move without its value knowing.
 * The table lies in chunks, which are blocks themselves. Low numbers are reused first, so that high
 * chunks empty and are freed.
 */
final class PageTable {
    static final int SLOT_BYTES = 16;

    // A slot starts with the block's address. A free one has 0 there, and the next free number in
    // place of the copy's.
    private static final int COPY = 8;
    private static final int GENERATION = 12;

    // A chunk's header takes the place of its first slot, so no page has number 0. It holds the
    // chunk's index, inverted, where a page has its number.
    private static final int FIRST_FREE = 8;
    private static final int USED_COUNT = 12;
    private static final int CHUNK_BITS = 9;
    private static final int CHUNK_SLOTS = 1 << CHUNK_BITS;
    private static final int MAX_CHUNKS = 1 << (Integer.SIZE - 1 - CHUNK_BITS);

    private final NativeMemory memory;
    private final Slabs slabs;
    private final BitSet full = new BitSet();
    private long[] chunks = new long[1];

    /** No chunk below this has room. */
    private int firstWithRoom;

    private long unusedBytes;
    private long version;

    PageTable(NativeMemory memory, Slabs slabs) {
        this.memory = memory;
        this.slabs = slabs;
    }

    /** Counts the bytes of the chunks, less the slots in use. */
    long unusedBytes() {
        return unusedBytes;
    }

    /** Returns a number that changes whenever any page is added, moved or removed. */
    long version() {
        return version;
    }

    long block(int page) {
        long block = memory.getLong(slot(page));
        assert page > 0 && chunks[page >>> CHUNK_BITS] != 0 && block != 0
                : "page " + page + " is used after it was freed";
        return block;
    }

    void setBlock(int page, long block) {
        version++;
        memory.putLong(slot(page), block);
    }

    /** Returns the generation of the last snapshot that needs no further copy of the page. */
    int generation(int page) {
        return memory.getInt(slot(page) + GENERATION);
    }

    /** Returns the copy that was made for that snapshot, or {@link Pages#NONE}. */
    int copy(int page) {
        return memory.getInt(slot(page) + COPY);
    }

    void setCopy(int page, int generation, int copy) {
        memory.putInt(slot(page) + GENERATION, generation);
        memory.putInt(slot(page) + COPY, copy);
    }

    /** Returns an unused number. */
    int add() {
        int index = full.nextClearBit(firstWithRoom);
        firstWithRoom = index;
        if (index == chunks.length || chunks[index] == 0) {
            addChunk(index);
        }
        long chunk = chunks[index];
        int page = memory.getInt(chunk + FIRST_FREE);
        int next = copy(page);
        memory.putInt(chunk + FIRST_FREE, next);
        memory.putInt(chunk + USED_COUNT, memory.getInt(chunk + USED_COUNT) + 1);
        full.set(index, next == Pages.NONE);
        unusedBytes -= SLOT_BYTES;
        return page;
    }

    void remove(int page) {
        int index = page >>> CHUNK_BITS;
        long chunk = chunks[index];
        int usedCount = memory.getInt(chunk + USED_COUNT) - 1;
        setBlock(page, 0);
        setCopy(page, 0, memory.getInt(chunk + FIRST_FREE));
        memory.putInt(chunk + FIRST_FREE, page);
        memory.putInt(chunk + USED_COUNT, usedCount);
        full.clear(index);
        unusedBytes += SLOT_BYTES;
        // The chunk that is filled next stays, or adding and removing by turns would rebuild it.
        if (index < firstWithRoom) {
            removeChunkIfEmpty(firstWithRoom);
            firstWithRoom = index;
        } else if (index > firstWithRoom) {
            removeChunkIfEmpty(index);
        }
    }

    /** Records that a page or a chunk has moved to this block. */
    void moved(long block) {
        int number = memory.getInt(block + PageHeader.NUMBER);
        if (number < 0) {
            chunks[~number] = block;
        } else {
            setBlock(number, block);
        }
    }

    private long slot(int page) {
        return chunks[page >>> CHUNK_BITS] + (long) (page & (CHUNK_SLOTS - 1)) * SLOT_BYTES;
    }

    private void addChunk(int index) {
        if (index == MAX_CHUNKS) {
            throw new OutOfMemoryError("there are no more numbers for pages");
        }
        if (index == chunks.length) {
            chunks = Arrays.copyOf(chunks, 2 * index);
        }
        long chunk = slabs.allocate(CHUNK_SLOTS * SLOT_BYTES);
        chunks[index] = chunk;
        int first = index << CHUNK_BITS;
        memory.putInt(chunk + PageHeader.NUMBER, ~index);
        memory.putInt(chunk + FIRST_FREE, first + 1);
        memory.putInt(chunk + USED_COUNT, 0);
        for (int i = 1; i < CHUNK_SLOTS; i++) {
            setBlock(first + i, 0);
            setCopy(first + i, 0, i + 1 < CHUNK_SLOTS ? first + i + 1 : Pages.NONE);
        }
        unusedBytes += CHUNK_SLOTS * SLOT_BYTES;
    }

    private void removeChunkIfEmpty(int index) {
        long chunk = index < chunks.length ? chunks[index] : 0;
        if (chunk != 0 && memory.getInt(chunk + USED_COUNT) == 0) {
            slabs.free(chunk);
            chunks[index] = 0;
            unusedBytes -= CHUNK_SLOTS * SLOT_BYTES;
        }
    }
}
