package dev.aeloop.server.durability.replication;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.files.FileErrors;
import dev.aeloop.server.durability.snapshot.SnapshotSink;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Primary side: the temporary file of a disk-based full sync. It is unlinked as it is opened (on
 * Windows, when the process ends), so a crash leaves nothing behind. Reads and writes are offloaded
 * from the loop, one at a time.
 */
final class OutgoingSnapshotFile implements SnapshotSink {
    static final int BLOCK_BYTES = 512 * 1024;

    private final EventLoop loop;
    private final Path path;
    private @Nullable FileChannel file;
    private final Deque<ByteBuffer> unwritten = new ArrayDeque<>();

    /** Blocks are reused, since they live long enough for the collector to promote them. */
    private final Deque<ByteBuffer> spare = new ArrayDeque<>();

    private long size;
    private long writtenBytes;
    private long readBytes;
    private boolean busy;
    private boolean ended;
    private @Nullable IOException failure;

    OutgoingSnapshotFile(EventLoop loop, Path path) {
        this.loop = loop;
        this.path = path;
        try {
            file = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
        } catch (IOException e) {
            failure = FileErrors.naming(path, e);
        }
    }

    /** Tells whether the file has all of the snapshot. */
    boolean isWritten() {
        return ended && writtenBytes == size;
    }

    boolean isRead() {
        return isWritten() && readBytes == size;
    }

    long size() {
        return size;
    }

    @Nullable IOException failure() {
        return failure;
    }

    /** Starts to read the next part of the written file, unless a read is under way. */
    @SuppressWarnings("ByteBufferBackingArray") // A block is a whole array.
    void read(ObjIntConsumer<byte[]> reader) {
        FileChannel source = file;
        if (source == null || busy || isAborted() || isRead()) {
            return;
        }
        long position = readBytes;
        ByteBuffer block = takeBlock().limit((int) Math.min(BLOCK_BYTES, size - position));
        offload(
                () -> readFully(source, position, block),
                length -> {
                    readBytes += length;
                    reader.accept(block.array(), length);
                    spare.add(block);
                });
    }

    /** Closes the file on another thread, since freeing its blocks is too slow for the loop. */
    void close() {
        FileChannel open = giveUp();
        if (open != null) {
            var unused = loop.offload(() -> close(open));
        }
    }

    /** Closes the file on this thread, for a loop that is about to end. */
    void closeNow() {
        FileChannel open = giveUp();
        if (open != null) {
            close(open);
        }
    }

    @Override
    public void write(byte[] bytes, int length) {
        for (int done = 0; done < length && !isAborted(); ) {
            if (unwritten.isEmpty() || !unwritten.getLast().hasRemaining()) {
                unwritten.add(takeBlock());
            }
            int count = Math.min(length - done, unwritten.getLast().remaining());
            unwritten.getLast().put(bytes, done, count);
            done += count;
            size += count;
        }
        writeSome();
    }

    @Override
    public boolean mayBeAbandoned() {
        return true;
    }

    @Override
    public long pendingBytes() {
        return size - writtenBytes;
    }

    @Override
    public boolean isAborted() {
        return failure != null;
    }

    @Override
    public void end() {
        ended = true;
    }

    @Override
    public void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
            unwritten.clear();
        }
    }

    private void writeSome() {
        FileChannel target = file;
        if (target == null || busy || unwritten.isEmpty()) {
            return;
        }
        ByteBuffer block = unwritten.removeFirst().flip();
        offload(
                () -> append(target, block),
                position -> {
                    writtenBytes = position;
                    spare.add(block);
                    writeSome();
                });
    }

    private ByteBuffer takeBlock() {
        return spare.isEmpty() ? ByteBuffer.allocate(BLOCK_BYTES) : spare.removeLast().clear();
    }

    private static int readFully(FileChannel source, long position, ByteBuffer block)
            throws IOException {
        while (block.hasRemaining()) {
            if (source.read(block, position + block.position()) < 0) {
                throw new EOFException("the file was cut short");
            }
        }
        return block.position();
    }

    private static long append(FileChannel target, ByteBuffer block) throws IOException {
        while (block.hasRemaining()) {
            target.write(block);
        }
        return target.position();
    }

    private <T> void offload(Callable<T> work, Consumer<T> then) {
        busy = true;
        var unused =
                loop.offload(work)
                        .thenAccept(result -> {
                            busy = false;
                            then.accept(result);
                        })
                        .whenComplete((unusedVoid, wrapped) -> {
                            if (wrapped != null) {
                                fail(
                                        wrapped.getCause() instanceof IOException cause
                                                ? FileErrors.naming(path, cause)
                                                : new IOException("internal error", wrapped));
                            }
                        });
    }

    private @Nullable FileChannel giveUp() {
        fail(new IOException("it was cancelled"));
        FileChannel open = file;
        file = null;
        return open;
    }

    private static boolean close(FileChannel open) {
        try {
            open.close();
            return true;
        } catch (IOException e) {
            return false; // Nothing will read the file again, so nothing is lost.
        }
    }
}
