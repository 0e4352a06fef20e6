package dev.aeloop.net;

import dev.aeloop.transport.SocketIo;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that a connection has yet to send. Written bytes are <i>held</i> until a flush
 * <i>releases</i> them, and only released bytes are sent.
 */
final class OutputQueue {
    /** The most to pass to one {@link SocketIo#send}, which may copy all of it. */
    private static final int MAX_OFFER_BYTES = ChunkPool.MAX_POOLED_BYTES;

    /** The most to send in one go, so others get a turn: a 1 MiB message and its framing. */
    private static final int MAX_SEND_BYTES = 1024 * 1024 + MAX_OFFER_BYTES;

    private final ChunkPool pool;
    private @Nullable Chunk head;
    private @Nullable Chunk tail;
    private long size;
    private long releasedBytes;

    OutputQueue(ChunkPool pool) {
        this.pool = pool;
    }

    long size() {
        return size;
    }

    boolean hasReleased() {
        return releasedBytes > 0;
    }

    void release() {
        releasedBytes = size;
    }

    void add(ByteBuffer from) {
        while (from.hasRemaining()) {
            Chunk last = makeRoom(from.remaining());
            int count = Math.min(from.remaining(), last.room());
            last.bytes().put(extend(last, count), from, from.position(), count);
            from.position(from.position() + count);
        }
    }

    void add(byte[] from, int offset, int length) {
        while (length > 0) {
            Chunk last = makeRoom(length);
            int count = Math.min(length, last.room());
            System.arraycopy(from, offset, last.bytes().array(), extend(last, count), count);
            offset += count;
            length -= count;
        }
    }

    /** Queues the buffer without a copy. Its position advances as bytes are sent or dropped. */
    void borrow(ByteBuffer bytes) {
        if (bytes.hasRemaining()) {
            append(new Chunk(bytes));
            size += bytes.remaining();
        }
    }

    private Chunk append(Chunk chunk) {
        if (tail == null) {
            head = chunk;
        } else {
            tail.next = chunk;
        }
        tail = chunk;
        return chunk;
    }

    /** Extends a chunk's content by {@code count} bytes, and returns the index of the first. */
    private int extend(Chunk chunk, int count) {
        int end = chunk.bytes().limit();
        chunk.bytes().limit(end + count);
        size += count;
        return end;
    }

    /** Returns a chunk with room. It prefers to grow the last, as each costs a system call. */
    private Chunk makeRoom(int wantedBytes) {
        int most = ChunkPool.MAX_POOLED_BYTES;
        if (tail == null || tail.isBorrowed) {
            return append(pool.take(Math.min(wantedBytes, most)));
        }
        if (tail.room() < wantedBytes && tail.bytes().capacity() < most) {
            long needed = (long) tail.bytes().remaining() + wantedBytes;
            pool.resize(tail, (int) Math.min(Math.max(needed, 2L * tail.bytes().capacity()), most));
        }
        return tail.room() == 0 ? append(pool.take(most)) : tail;
    }

    /** Sends released bytes until the socket is full, and tells whether any are left. */
    boolean send(SocketIo io, int socket) throws IOException {
        int sent = 0;
        while (head != null && releasedBytes > 0 && sent < MAX_SEND_BYTES) {
            ByteBuffer bytes = head.bytes();
            int end = bytes.limit();
            int offered =
                    (int) Math.min(Math.min(bytes.remaining(), MAX_OFFER_BYTES), releasedBytes);
            int count;
            try {
                count = io.send(socket, bytes.limit(bytes.position() + offered));
            } finally {
                bytes.limit(end);
            }
            size -= count;
            releasedBytes -= count;
            sent += count;
            if (!bytes.hasRemaining()) {
                drop(head);
            } else if (count < offered) {
                break;
            }
        }
        return hasReleased();
    }

    void clear() {
        while (head != null) {
            drop(head);
        }
        size = 0;
        releasedBytes = 0;
    }

    private void drop(Chunk first) {
        head = first.next;
        if (head == null) {
            tail = null;
        }
        if (first.isBorrowed) {
            first.bytes().position(first.bytes().limit());
        } else {
            pool.give(first);
        }
    }
}
