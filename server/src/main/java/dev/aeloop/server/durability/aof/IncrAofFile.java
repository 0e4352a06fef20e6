package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.durability.disk.Disk;
import dev.aeloop.server.storage.keyspace.StringValue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An incr file of the AOF. It buffers propagated commands until {@link #write}. Any thread may
 * fsync it.
 */
final class IncrAofFile implements Propagator.Sink {
    static final long NO_TIMESTAMP = 0;

    private static final int MIN_BUFFER_BYTES = 16 * 1024;
    private static final int MAX_KEPT_BYTES = 4 << 20;

    private final Disk disk;
    private final LongSupplier timestamps;

    private volatile Disk.File file;
    private long lastTimestamp = NO_TIMESTAMP;
    private byte[] buffer = new byte[MIN_BUFFER_BYTES];
    private int bufferedBytes;
    private volatile long size;
    private long syncedSize;
    private volatile @Nullable IOException breakage;

    /**
     * Opens the file, to append after {@code size} bytes.
     *
     * @param timestamps supplies the Unix time in seconds for annotations, which must not change
     *     within a transaction; or {@link #NO_TIMESTAMP}
     */
    IncrAofFile(Disk disk, Path path, long size, LongSupplier timestamps) throws IOException {
        this.disk = disk;
        this.timestamps = timestamps;
        file = disk.open(path);
        this.size = size;
        syncedSize = size;
    }

    @Override
    public void append(byte[] bytes, int length) {
        long timestamp = timestamps.getAsLong();
        if (timestamp > lastTimestamp) {
            lastTimestamp = timestamp;
            byte[] annotation = annotationOf(timestamp);
            buffer(annotation, annotation.length);
        }
        buffer(bytes, length);
    }

    /** Returns the line at which {@code redis-check-aof --truncate-to-timestamp} can cut a file. */
    static byte[] annotationOf(long timestamp) {
        return RespWriter.encode(out -> out.annotation("TS:" + timestamp));
    }

    private void buffer(byte[] bytes, int length) {
        if (breakage != null) {
            return;
        }
        long needed = (long) bufferedBytes + length;
        if (needed > StringValue.MAX_BYTES) {
            missedChange();
            return;
        }
        if (needed > buffer.length) {
            int capacity =
                    Arithmetic.clamp(2L * buffer.length, (int) needed, StringValue.MAX_BYTES);
            buffer = Arrays.copyOf(buffer, capacity);
        }
        System.arraycopy(bytes, 0, buffer, bufferedBytes, length);
        bufferedBytes += length;
    }

    @Override
    public void missedChange() {
        markBroken(new IOException("a command failed part-way, and could not be added to the AOF"));
    }

    /** Writes the buffered commands. After a failure, the next try overwrites the partial write. */
    void write() throws IOException {
        requireIntact();
        if (bufferedBytes > 0) {
            long position = size;
            file.write(position, buffer, bufferedBytes);
            size = position + bufferedBytes;
            bufferedBytes = 0;
            if (buffer.length > MAX_KEPT_BYTES) {
                buffer = new byte[MIN_BUFFER_BYTES];
            }
        }
    }

    /**
     * Fsyncs the file. A failure is final: the kernel has dropped the dirty pages, and reports that
     * only once, to one thread.
     */
    synchronized void sync() throws IOException {
        requireIntact();
        long target = size;
        if (syncedSize < target) {
            try {
                file.sync();
            } catch (IOException e) {
                markBroken(e);
                throw e;
            }
            syncedSize = target;
        }
    }

    /**
     * Renames the file, which is closed meanwhile since Windows may refuse an open one. Any thread
     * may call this, while no other calls {@link #write}. A failure is final.
     */
    synchronized void rename(Path from, Path to) throws IOException {
        file.close();
        disk.move(from, to);
        file = disk.open(to);
    }

    /** Records that the file may lack a write, so that only a rewrite can repair the AOF. */
    void markBroken(IOException cause) {
        if (breakage == null) {
            breakage = cause;
        }
    }

    boolean isBroken() {
        return breakage != null;
    }

    long size() {
        return size;
    }

    int bufferedBytes() {
        return bufferedBytes;
    }

    /** Closes the file, and drops the commands that are still buffered. */
    void close() {
        try {
            file.close();
        } catch (IOException ignored) {
            // All that had to be durable was fsynced, and a failure would have shown then.
        }
    }

    private void requireIntact() throws IOException {
        IOException cause = breakage;
        if (cause != null) {
            throw cause;
        }
    }
}
