package dev.aeloop.server.durability.disk;

import static java.util.Objects.requireNonNull;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.log.Log;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.concurrent.RejectedExecutionException;

/** What the parts that write files share. */
public final class DataFiles {
    public final Disk disk;
    public final FileLocks locks;
    private final EventLoop loop;

    public DataFiles(Disk disk, EventLoop loop, Log log) {
        this.disk = new PortableDisk(disk);
        locks =
                new FileLocks(
                        log,
                        (channel, shared) -> channel.tryLock(0, Long.MAX_VALUE, shared) != null);
        this.loop = loop;
    }

    /** Returns the name under which a file is written until it is whole. */
    public static Path tempFileOf(Path file) {
        return file.resolveSibling("temp-" + file.getFileName());
    }

    /** Returns a failure's cause in the system's words, with its file if it names one. */
    public static String explain(IOException failure) {
        String reason = ConfigException.reason(failure);
        if (!(failure instanceof FileSystemException e)) {
            return reason;
        }
        return e.getFile()
                + (e.getOtherFile() == null ? "" : " -> " + e.getOtherFile())
                + ": "
                + reason;
    }

    /** Lets work that cannot begin on a full heap fail as it would on a full disk. */
    public static IOException lackOfMemory(OutOfMemoryError cause) {
        return new IOException("there is not enough memory", cause);
    }

    /** Gives a draft, which has been synced, its file's name for good. */
    public void commit(Path file) throws IOException {
        disk.move(tempFileOf(file), file);
        disk.syncDirectory(requireNonNull(file.getParent()));
    }

    /** Has the loop run its before-sleep hook, where finished work is noticed. */
    public void wake() {
        try {
            loop.execute(() -> {});
        } catch (RejectedExecutionException ignored) {
            // The loop has closed, and whoever closed it waits for the work.
        }
    }
}
