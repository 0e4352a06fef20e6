package dev.aeloop.server.durability.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The operations by which the server changes its data files. Tests implement it to inject faults
 * and power cuts. May be called from several threads at once.
 */
public interface Disk {
    /** A file that is open for writing. */
    interface File extends Closeable {
        /** Writes all of the bytes. After an exception, any part of them may have been written. */
        void write(long position, byte[] bytes, int length) throws IOException;

        void truncate(long size) throws IOException;

        /** Fsyncs the content. The file's name needs {@link Disk#syncDirectory}. */
        void sync() throws IOException;
    }

    /** Opens a file without truncating it, and creates it if it is missing. */
    File open(Path path) throws IOException;

    /** Renames atomically, replacing any file that has the new name. */
    void move(Path from, Path to) throws IOException;

    /** Deletes a file, if it is there. */
    void delete(Path path) throws IOException;

    void createDirectory(Path path) throws IOException;

    /** Fsyncs a directory, which makes the creations, renames and deletions in it durable. */
    void syncDirectory(Path path) throws IOException;

    /** Creates an empty file, replacing any that has the name. */
    default File create(Path path) throws IOException {
        delete(path);
        return open(path);
    }
}
