package dev.aeloop.server.durability.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Every way in which the server changes files. Tests put faults and power cuts behind it. Several
 * threads may call it at once.
 */
public interface Disk {
    /** A file that is open for writing. */
    interface File extends Closeable {
        /** Writes all of the bytes, or throws after any part of them. */
        void write(long position, byte[] bytes, int length) throws IOException;

        void truncate(long size) throws IOException;

        /** Makes the content last, but not the name. */
        void sync() throws IOException;
    }

    /** Opens a file as it is, or a new one. */
    File open(Path path) throws IOException;

    /** Renames in one step, in place of any file that has the new name. */
    void move(Path from, Path to) throws IOException;

    /** Deletes a file, if it is there. */
    void delete(Path path) throws IOException;

    void createDirectory(Path path) throws IOException;

    /** Makes the names in a directory last. */
    void syncDirectory(Path path) throws IOException;

    /** Opens an empty file, in place of any that has the name. */
    default File create(Path path) throws IOException {
        delete(path);
        return open(path);
    }
}
