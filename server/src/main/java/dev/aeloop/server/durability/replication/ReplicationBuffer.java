package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * A window on a stream of bytes, addressed by offset and shared by any number of readers. The
 * replication backlog is one, and each {@link OutgoingSnapshot} has another.
 */
final class ReplicationBuffer {
    /** Receives a slice of the buffer, which it must copy. */
    interface Reader {
        void take(byte[] bytes, int offset, int length);
    }

    private static final int CHUNK_BYTES = 32 * 1024;
    private static final int MAX_SPARE_CHUNKS = 32;

    /** Holds chunk {@code n} at {@code n} modulo its length, which is a power of two. */
    private byte[] @Nullable [] ring = new byte[4][];

    private final Deque<byte[]> spares = new ArrayDeque<>();
    private long start;
    private long end;

    /** Creates an empty buffer whose first byte will have this position. */
    ReplicationBuffer(long position) {
        start = position;
        end = position;
    }

    long start() {
        return start;
    }

    long end() {
        return end;
    }

    void append(byte[] bytes, int offset, int length) {
        for (int done = 0; done < length; ) {
            int at = (int) (end % CHUNK_BYTES);
            int count = Math.min(length - done, CHUNK_BYTES - at);
            System.arraycopy(bytes, offset + done, lastChunk(), at, count);
            end += count;
            done += count;
        }
    }

    void append(byte[] bytes) {
        append(bytes, 0, bytes.length);
    }

    /** Passes up to {@code maxBytes} bytes to the reader, and returns the position after them. */
    long read(long from, long maxBytes, Reader reader) {
        long to = Math.min(end, from + maxBytes);
        long position = from;
        while (position < to) {
            int at = (int) (position % CHUNK_BYTES);
            int count = (int) Math.min(to - position, CHUNK_BYTES - at);
            reader.take(requireNonNull(ring[slot(position / CHUNK_BYTES)]), at, count);
            position += count;
        }
        return position;
    }

    /** Frees the bytes before {@code position}. */
    void trimTo(long position) {
        for (long chunk = start / CHUNK_BYTES; chunk < position / CHUNK_BYTES; chunk++) {
            if (spares.size() < MAX_SPARE_CHUNKS) {
                spares.add(requireNonNull(ring[slot(chunk)]));
            }
            ring[slot(chunk)] = null;
        }
        start = Math.max(start, position);
    }

    private byte[] lastChunk() {
        long last = end / CHUNK_BYTES;
        if (last - start / CHUNK_BYTES == ring.length) {
            grow();
        }
        byte[] chunk = ring[slot(last)];
        if (chunk == null) {
            chunk = spares.isEmpty() ? new byte[CHUNK_BYTES] : spares.removeLast();
            ring[slot(last)] = chunk;
        }
        return chunk;
    }

    private void grow() {
        byte[] @Nullable [] larger = new byte[ring.length * 2][];
        for (long chunk = start / CHUNK_BYTES; chunk < end / CHUNK_BYTES; chunk++) {
            larger[(int) (chunk & (larger.length - 1))] = ring[slot(chunk)];
        }
        ring = larger;
    }

    private int slot(long chunk) {
        return (int) (chunk & (ring.length - 1));
    }
}
