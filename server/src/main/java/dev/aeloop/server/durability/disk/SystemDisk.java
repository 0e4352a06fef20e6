package dev.aeloop.server.durability.disk;

import dev.aeloop.server.base.files.PortableFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** The real file system. */
public final class SystemDisk implements Disk {
    /** The JDK copies each write to native memory, and keeps the largest copy for the thread. */
    private static final int MAX_WRITE_BYTES = 1 << 20;

    private record OpenFile(FileChannel channel) implements File {
        @Override
        public void write(long position, byte[] bytes, int length) throws IOException {
            for (int done = 0; done < length; ) {
                var part = ByteBuffer.wrap(bytes, done, Math.min(length - done, MAX_WRITE_BYTES));
                done += channel.write(part, position + done);
            }
        }

        @Override
        public void truncate(long size) throws IOException {
            channel.truncate(size);
        }

        /** Calls fdatasync, which covers the size too; on macOS, F_FULLFSYNC. */
        @Override
        public void sync() throws IOException {
            channel.force(false);
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    @Override
    public File open(Path path) throws IOException {
        return new OpenFile(
                FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE));
    }

    @Override
    public void move(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void delete(Path path) throws IOException {
        Files.deleteIfExists(path);
    }

    @Override
    public void createDirectory(Path path) throws IOException {
        Files.createDirectories(path);
    }

    @Override
    public void syncDirectory(Path path) throws IOException {
        PortableFiles.syncDirectory(path);
    }
}
