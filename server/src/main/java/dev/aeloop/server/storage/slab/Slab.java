package dev.aeloop.server.storage.slab;

/** One piece of native memory, which a {@link Slabs} cuts into blocks from its start. */
final class Slab {
    static final int CACHE_LINE_BYTES = 64;
    static final int MIN_BYTES = 512;

    /** The size of a huge page. */
    static final int MAX_BYTES = 2 * 1024 * 1024;

    /** From this size on, a slab comes straight from the kernel where that is possible. */
    static final int MIN_MAPPED_BYTES = 256 * 1024;

    final Slabs slabs;

    /** Its position among the slabs of {@link #slabs}. */
    final int number;

    /** The address of its first byte. */
    final long start;

    SlabMemory memory;

    /** Where the next block will be cut. */
    int cutBytes;

    int liveBytes;

    /** How many of its blocks must stay where they are. */
    int pinCount;

    Slab(Slabs slabs, int number, long start, SlabMemory memory) {
        this.slabs = slabs;
        this.number = number;
        this.start = start;
        this.memory = memory;
    }

    int size() {
        return memory.buffer().capacity();
    }

    double freedShare() {
        return (cutBytes - liveBytes) / (double) size();
    }
}
