package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.EventLoop;
import dev.aeloop.net.Connection;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Replica side: the bytes of a full sync's snapshot. The loop takes them from the primary's
 * connection, and the {@link FullSyncLoader}'s thread reads them as a stream.
 */
final class IncomingSnapshot extends InputStream {
    private static final int MAX_QUEUED_BYTES = 4 << 20;

    final PrimaryHandshake.FullResync fullResync;
    private final EventLoop loop;
    private final Connection connection;
    private final ByteBuffer eofMark;
    private final ByteBuffer endOfChunks = ByteBuffer.allocate(0);
    private final BlockingQueue<ByteBuffer> chunks = new LinkedBlockingQueue<>();
    private final AtomicLong queuedBytes = new AtomicLong();
    private ByteBuffer current = ByteBuffer.allocate(0);
    private long receivedBytes;
    private boolean received;
    private boolean paused;

    IncomingSnapshot(
            EventLoop loop, Connection connection, PrimaryHandshake.FullResync fullResync) {
        this.loop = loop;
        this.connection = connection;
        this.fullResync = fullResync;
        eofMark = ByteBuffer.wrap(Objects.toString(fullResync.mark(), "").getBytes(ISO_8859_1));
    }

    long receivedBytes() {
        return receivedBytes;
    }

    /** Tells whether the whole snapshot has arrived. The connection is then left paused. */
    boolean isReceived() {
        return received;
    }

    /** Tells whether reading from the connection is paused, as it is when decoding falls behind. */
    boolean isPaused() {
        return paused;
    }

    /** Queues the snapshot's bytes from {@code input}. Call only on the loop's thread. */
    void receive(ByteBuffer input) {
        if (received) {
            return;
        }
        int length;
        if (fullResync.mark() == null) {
            length = (int) Math.min(input.remaining(), fullResync.size() - receivedBytes);
            received = receivedBytes + length == fullResync.size();
        } else {
            // The primary waits for our ACK after the EOF mark, so the mark always ends a read.
            length = Math.max(input.remaining() - eofMark.capacity(), 0);
            received =
                    input.slice(input.position() + length, input.remaining() - length)
                            .equals(eofMark);
        }
        byte[] chunk = new byte[length];
        input.get(chunk);
        receivedBytes += length;
        boolean isFull = queuedBytes.addAndGet(length) >= MAX_QUEUED_BYTES;
        chunks.add(ByteBuffer.wrap(chunk));
        if (received) {
            input.position(input.position() + eofMark.capacity());
            chunks.add(endOfChunks);
        }
        if (received || isFull) {
            paused = true;
            connection.pauseReading();
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        while (!current.hasRemaining()) {
            if (current == endOfChunks) {
                return -1;
            }
            current = nextChunk();
        }
        int count = Math.min(length, current.remaining());
        current.get(bytes, offset, count);
        return count;
    }

    private ByteBuffer nextChunk() throws IOException {
        try {
            ByteBuffer chunk = chunks.take();
            long before = queuedBytes.getAndAdd(-chunk.remaining());
            if (before >= MAX_QUEUED_BYTES / 2
                    && before - chunk.remaining() < MAX_QUEUED_BYTES / 2) {
                loop.execute(this::resume);
            }
            return chunk;
        } catch (InterruptedException e) {
            throw new IOException("it was cancelled", e);
        }
    }

    private void resume() {
        if (!received) {
            paused = false;
            connection.resumeReading();
        }
    }
}
