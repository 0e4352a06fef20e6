package dev.aeloop.server.storage.slab;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A window on a stream of bytes in native memory, addressed by position and shared by any number of
 * readers. It has slabs of its own, so that a burst that has been read leaves whole ones free.
 */
public final class NativeQueue {
    private static final int BLOCK_BYTES = 32 * 1024;

    // After the allocator's bits, a block holds the low half of its chunk's number.
    private static final int NUMBER = Integer.BYTES;
    private static final int HEADER_BYTES = NUMBER + Integer.BYTES;
    private static final int CHUNK_BYTES = BLOCK_BYTES - HEADER_BYTES;
    private static final int FIRST_RING_LENGTH = 4;

    private final NativeMemory memory;
    private @Nullable Slabs slabs;

    /** Holds the block of chunk {@code n} at {@code n} modulo its length, a power of two. */
    private long[] ring = new long[FIRST_RING_LENGTH];

    private long start;
    private long end;

    /** The chunks from that of {@link #start} up to this one have a block. */
    private long endChunk;

    /** Creates an empty queue whose first byte will have this position. */
    public NativeQueue(NativeMemory memory, long position) {
        this.memory = memory;
        start = position;
        end = position;
        endChunk = position / CHUNK_BYTES;
    }

    public long start() {
        return start;
    }

    public long end() {
        return end;
    }

    public long size() {
        return end - start;
    }

    /**
     * Appends all of the bytes, or else none. It may use the budget's {@linkplain
     * Budget#beginEssential essential} margin, so the caller has to bound the queue's size.
     *
     * @throws OutOfMemoryError if they do not fit
     */
    public void append(byte[] bytes, int offset, int length) {
        if (end + length > endChunk * CHUNK_BYTES) {
            allocateUpTo(end + length);
        }
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, roomInChunk(end));
            memory.put(addressOf(end), bytes, offset + done, count);
            end += count;
            done += count;
        }
    }

    /** Does as {@link #append}, and tells whether the bytes fitted. */
    public boolean tryAppend(byte[] bytes, int offset, int length) {
        try {
            append(bytes, offset, length);
            return true;
        } catch (OutOfMemoryError e) {
            return false;
        }
    }

    /** Copies up to {@code maxBytes} to the start of an array, and returns how many it copied. */
    public int read(long from, byte[] into, int maxBytes) {
        assert from >= start : "the bytes at " + from + " have been freed";
        int length = (int) Math.min(maxBytes, end - from);
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, roomInChunk(from + done));
            memory.get(addressOf(from + done), into, done, count);
            done += count;
        }
        return length;
    }

    /** Frees the bytes before {@code position}, which must not be past the end. */
    public void trimTo(long position) {
        for (long chunk = start / CHUNK_BYTES; chunk < position / CHUNK_BYTES; chunk++) {
            free(chunk);
        }
        start = Math.max(start, position);
    }

    /** Drops every byte, and frees all memory. The queue may be appended to again. */
    public void clear() {
        if (slabs != null) {
            memory.budget().queuedBytes -= slabs.liveBytes();
            slabs.close();
            slabs = null;
            ring = new long[FIRST_RING_LENGTH];
        }
        start = end;
        endChunk = end / CHUNK_BYTES;
    }

    private void allocateUpTo(long position) {
        if (slabs == null) {
            slabs = Slabs.forPages(memory, this::moved);
        }
        long firstNew = endChunk;
        memory.budget().beginEssential();
        try {
            for (; endChunk * CHUNK_BYTES < position; endChunk++) {
                if (endChunk - start / CHUNK_BYTES == ring.length) {
                    grow();
                }
                long block = slabs.allocate(BLOCK_BYTES);
                memory.putInt(block + NUMBER, (int) endChunk);
                ring[slot(endChunk)] = block;
                memory.budget().queuedBytes += BLOCK_BYTES;
            }
        } catch (OutOfMemoryError e) {
            while (endChunk > firstNew) {
                free(--endChunk);
            }
            throw e;
        } finally {
            memory.budget().endEssential();
        }
    }

    private void free(long chunk) {
        requireNonNull(slabs).free(ring[slot(chunk)]);
        memory.budget().queuedBytes -= BLOCK_BYTES;
    }

    private void grow() {
        long[] larger = new long[ring.length * 2];
        for (long chunk = start / CHUNK_BYTES; chunk < endChunk; chunk++) {
            larger[(int) (chunk & (larger.length - 1))] = ring[slot(chunk)];
        }
        ring = larger;
    }

    private void moved(long unusedFrom, long to) {
        ring[slot(memory.getInt(to + NUMBER))] = to;
    }

    private long addressOf(long position) {
        return ring[slot(position / CHUNK_BYTES)] + HEADER_BYTES + position % CHUNK_BYTES;
    }

    private static int roomInChunk(long position) {
        return CHUNK_BYTES - (int) (position % CHUNK_BYTES);
    }

    private int slot(long chunk) {
        return (int) (chunk & (ring.length - 1));
    }
}
