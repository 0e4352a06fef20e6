package dev.aeloop.server.durability.disk;

import dev.aeloop.server.base.files.FileErrors;
import dev.aeloop.server.base.files.PortableFiles;
import dev.aeloop.server.base.files.PortableFiles.Operation;
import java.io.IOException;
import java.nio.file.Path;

/** Applies {@link PortableFiles} to another disk, and names the path in each of its failures. */
final class PortableDisk implements Disk {
    private record NamedFile(File file, Path path) implements File {
        @Override
        public void write(long position, byte[] bytes, int length) throws IOException {
            try {
                file.write(position, bytes, length);
            } catch (IOException e) {
                throw FileErrors.naming(path, e);
            }
        }

        @Override
        public void truncate(long size) throws IOException {
            run(path, () -> file.truncate(size));
        }

        @Override
        public void sync() throws IOException {
            run(path, file::sync);
        }

        @Override
        public void close() throws IOException {
            run(path, file::close);
        }
    }

    private final Disk disk;

    PortableDisk(Disk disk) {
        this.disk = disk;
    }

    @Override
    public File open(Path path) throws IOException {
        try {
            return new NamedFile(disk.open(path), path);
        } catch (IOException e) {
            throw FileErrors.naming(path, e);
        }
    }

    @Override
    public void move(Path from, Path to) throws IOException {
        run(to, () -> PortableFiles.retryRename(() -> disk.move(from, to)));
    }

    @Override
    public void delete(Path path) throws IOException {
        run(path, () -> disk.delete(path));
    }

    @Override
    public void createDirectory(Path path) throws IOException {
        run(path, () -> disk.createDirectory(path));
    }

    @Override
    public void syncDirectory(Path path) throws IOException {
        try {
            disk.syncDirectory(path);
        } catch (IOException e) {
            if (!PortableFiles.isUnsupportedSync(e)) {
                throw FileErrors.naming(path, e);
            }
        }
    }

    private static void run(Path path, Operation operation) throws IOException {
        try {
            operation.run();
        } catch (IOException e) {
            throw FileErrors.naming(path, e);
        }
    }
}
