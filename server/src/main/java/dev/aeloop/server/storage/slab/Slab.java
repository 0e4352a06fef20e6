package dev.aeloop.server.storage.slab;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** One piece of native memory, cut into blocks from its start. */
final class Slab {
    static final int CACHE_LINE_BYTES = 64;
    static final int MIN_BYTES = 64 * 1024;

    /** The size of a huge page. */
    static final int MAX_BYTES = 2 * 1024 * 1024;

    /** How much of a block is read ahead. So much is left uncut at the end, to stay inside. */
    static final int TOUCHED_BYTES = 96;

    final ByteBuffer bytes;

    /** How far it has been cut. */
    int cutBytes;

    int liveBytes;

    private final @Nullable Arena arena;
    private final MemorySegment memory;

    @SuppressWarnings("MustBeClosedChecker") // free closes it.
    Slab(int size) {
        arena = size == MAX_BYTES && Mappings.AVAILABLE ? null : Arena.ofConfined();
        memory = arena == null ? Mappings.map(size) : arena.allocate(size, CACHE_LINE_BYTES);
        bytes = memory.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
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
        if (arena == null) {
            Mappings.unmap(memory);
        } else {
            arena.close();
        }
    }
}
