package dev.aeloop.server.storage.slab;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** One piece of native memory, cut into blocks from its start. */
final class Slab {
    static final int CACHE_LINE_BYTES = 64;
    static final int MIN_BYTES = 64 * 1024;

    /** The size of a huge page. */
    static final int MAX_BYTES = 2 * 1024 * 1024;

    /** How much of a block is prefetched. A slab ends in this much padding, for the last block. */
    static final int TOUCHED_BYTES = 96;

    final ByteBuffer bytes;

    /** Where the next block will be cut. */
    int cutBytes;

    int liveBytes;

    private final SlabMemory memory;

    Slab(int size) {
        memory = new SlabMemory(size);
        bytes = memory.buffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    int size() {
        return bytes.capacity();
    }

    int room() {
        return size() - TOUCHED_BYTES - cutBytes;
    }

    double freedShare() {
        return (cutBytes - liveBytes) / (double) size();
    }

    void free() {
        memory.free();
    }
}
