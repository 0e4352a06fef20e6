package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.durability.disk.Disk;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Replica side: the temporary file into which the primary's snapshot is copied as it is decoded,
 * and which then becomes the RDB file. The loader's thread writes it, and has ended before the loop
 * commits or discards it.
 */
final class IncomingSnapshotFile {
    /** Periodic fsyncs keep the AOF's fsyncs from queueing behind one huge one. */
    private static final long SYNC_BYTES = 16 << 20;

    final Path target;
    private final Disk disk;
    private final Path tempFile;
    private final boolean required;
    private Disk.@Nullable File file;
    private @Nullable IOException failure;
    private long size;
    private long syncedSize;

    /**
     * Creates the temporary file.
     *
     * @param required whether a write error aborts the decoding; otherwise only {@link #commit}
     *     reports it
     */
    IncomingSnapshotFile(Disk disk, Path target, boolean required) throws IOException {
        this.disk = disk;
        this.target = target;
        this.required = required;
        tempFile = tempFileOf(target);
        file = disk.create(tempFile);
    }

    static Path tempFileOf(Path target) {
        return target.resolveSibling("temp-received-" + target.getFileName());
    }

    /**
     * Wraps the stream so that all that is read goes to the file too. Closing it fsyncs the file.
     */
    InputStream copying(InputStream snapshot) {
        return new FilterInputStream(snapshot) {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                int count = super.read(bytes, offset, length);
                if (count > 0) {
                    byte[] part =
                            offset == 0 ? bytes : Arrays.copyOfRange(bytes, offset, offset + count);
                    append(part, count, size + count - syncedSize >= SYNC_BYTES);
                }
                return count;
            }

            @Override
            public void close() throws IOException {
                append(new byte[0], 0, /* sync= */ true);
            }
        };
    }

    /** Renames the complete, fsynced file to the RDB file's name. */
    void commit() throws IOException {
        if (failure != null) {
            throw failure;
        }
        closeFile();
        disk.move(tempFile, target);
        disk.syncDirectory(requireNonNull(target.getParent()));
    }

    /** Deletes the temporary file, unless it has been committed. */
    void discard() {
        try {
            closeFile();
            disk.delete(tempFile);
        } catch (IOException ignored) {
            // The next sync replaces it, and the next start-up deletes it.
        }
    }

    private void append(byte[] bytes, int length, boolean sync) throws IOException {
        if (file == null || failure != null) {
            return;
        }
        try {
            file.write(size, bytes, length);
            size += length;
            if (sync) {
                file.sync();
                syncedSize = size;
            }
        } catch (IOException e) {
            failure = e;
            if (required) {
                throw FullSyncPersistence.cannotSave(target, e);
            }
        }
    }

    private void closeFile() throws IOException {
        Disk.File open = file;
        file = null;
        if (open != null) {
            open.close();
        }
    }
}
