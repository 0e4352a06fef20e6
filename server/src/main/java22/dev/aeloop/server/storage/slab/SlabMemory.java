package dev.aeloop.server.storage.slab;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The memory of one slab, from Java 22 on: a mapping where that is possible, or else an arena. */
final class SlabMemory {
    private final @Nullable Arena arena;
    private final MemorySegment segment;
    private final ByteBuffer buffer;

    @SuppressWarnings("MustBeClosedChecker") // free closes it.
    SlabMemory(int size) {
        arena = size >= Slab.MIN_MAPPED_BYTES && Mappings.AVAILABLE ? null : Arena.ofShared();
        segment = arena == null ? Mappings.map(size) : arena.allocate(size, Slab.CACHE_LINE_BYTES);
        buffer = segment.asByteBuffer();
    }

    ByteBuffer buffer() {
        return buffer;
    }

    void free() {
        if (arena == null) {
            Mappings.unmap(segment);
        } else {
            arena.close();
        }
    }
}
