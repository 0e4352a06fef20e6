package dev.aeloop.net;

import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A pool of buffers whose sizes are powers of two, so that an idle connection holds none and a busy
 * one allocates none. A few of each size are kept permanently. The surplus that large messages need
 * is softly referenced, so the collector can take it back.
 */
final class ChunkPool {
    /** The largest size that is kept permanently. */
    static final int MAX_POOLED_BYTES = 256 * 1024;

    private static final int MIN_BYTES = 256;
    private static final int MAX_IDLE_BYTES_PER_SIZE = 4 * 1024 * 1024;
    private static final int MIN_SURPLUS_BYTES = 64 * 1024;
    private static final int MAX_SURPLUS_BYTES_PER_SIZE = 64 * 1024 * 1024;

    /** Larger chunks are allocated at their exact size, and are not pooled. */
    private static final int MAX_LARGE_BYTES = 4 * 1024 * 1024;

    /** Added to a large chunk, since a large message is often a power of two plus a header. */
    private static final int HEADROOM_BYTES = 32 * 1024;

    private final FreeLists idle = new FreeLists(MAX_IDLE_BYTES_PER_SIZE);
    private SoftReference<FreeLists> surplus = new SoftReference<>(null);

    /** The arrays that data handlers are reading now; more than one if ticks are nested. */
    private final ArrayDeque<byte[]> offered = new ArrayDeque<>();

    /** A stack of chunks for each size. */
    private static final class FreeLists {
        private final @Nullable Chunk[] tops = new Chunk[sizeIndex(MAX_LARGE_BYTES) + 1];
        private final int[] bytes = new int[tops.length];
        private final int maxBytesPerSize;

        FreeLists(int maxBytesPerSize) {
            this.maxBytesPerSize = maxBytesPerSize;
        }

        @Nullable Chunk pop(int size) {
            Chunk chunk = tops[size];
            if (chunk != null) {
                tops[size] = chunk.next;
                bytes[size] -= chunk.bytes.capacity();
                chunk.next = null;
            }
            return chunk;
        }

        boolean push(int size, Chunk chunk) {
            boolean hasRoom = bytes[size] < maxBytesPerSize;
            if (hasRoom) {
                chunk.bytes.limit(0).order(ByteOrder.BIG_ENDIAN);
                chunk.next = tops[size];
                tops[size] = chunk;
                bytes[size] += chunk.bytes.capacity();
            }
            return hasRoom;
        }
    }

    /** Returns an empty chunk of at least that capacity. */
    Chunk take(int minCapacity) {
        if (minCapacity > MAX_LARGE_BYTES) {
            return new Chunk(minCapacity);
        }
        int size = sizeIndex(minCapacity);
        Chunk chunk = idle.pop(size);
        FreeLists spare = chunk == null ? surplus.get() : null;
        if (spare != null) {
            chunk = spare.pop(size);
        }
        int bytes = MIN_BYTES << size;
        return chunk != null
                ? chunk
                : new Chunk(bytes > MAX_POOLED_BYTES ? bytes + HEADROOM_BYTES : bytes);
    }

    void give(Chunk chunk) {
        int capacity = chunk.bytes.capacity();
        if (capacity > MAX_POOLED_BYTES) {
            addSurplus(chunk, capacity - HEADROOM_BYTES);
        } else if (!idle.push(sizeIndex(capacity), chunk) && capacity >= MIN_SURPLUS_BYTES) {
            addSurplus(chunk, capacity);
        }
    }

    private void addSurplus(Chunk chunk, int bytes) {
        if (bytes > MAX_LARGE_BYTES || Integer.bitCount(bytes) != 1) {
            return;
        }
        try {
            FreeLists spare = surplus.get();
            if (spare == null) {
                spare = new FreeLists(MAX_SURPLUS_BYTES_PER_SIZE);
                surplus = new SoftReference<>(spare);
            }
            spare.push(sizeIndex(bytes), chunk);
        } catch (OutOfMemoryError ignored) {
            // Drop the chunk. Returning one must not fail, since that is how a full heap recovers.
        }
    }

    /** Moves a chunk's content to the start of a buffer of at least that capacity. */
    void resize(Chunk chunk, int minCapacity) {
        Chunk other = take(minCapacity);
        ByteBuffer old = chunk.bytes;
        chunk.bytes = other.bytes.clear().put(old).flip();
        other.bytes = old;
        give(other);
    }

    /** Notes that a data handler is reading a pooled buffer, until {@link #endOffer}. */
    @SuppressWarnings("ByteBufferBackingArray") // Only its identity is used.
    void beginOffer(ByteBuffer bytes) {
        offered.addLast(bytes.array());
    }

    void endOffer() {
        offered.removeLast();
    }

    /**
     * Tells whether a buffer may be a view of one that a data handler is reading. That will soon
     * hold another socket's bytes, so it must not be kept. A read-only view hides its array, and so
     * counts as a possible match.
     */
    @SuppressWarnings("ByteBufferBackingArray")
    boolean mayBeOnOffer(ByteBuffer bytes) {
        return bytes.hasArray()
                ? offered.contains(bytes.array())
                : !bytes.isDirect() && !offered.isEmpty();
    }

    private static int sizeIndex(int capacity) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(capacity - 1, 0) / MIN_BYTES);
    }
}
