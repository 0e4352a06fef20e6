package dev.aeloop.server.durability.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.log.Log;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The locks that keep two servers from writing the same files. The system frees them when the
 * process ends.
 */
public final class FileLocks implements Closeable {
    /** Thrown when another server holds the lock. */
    public static final class AlreadyLockedException extends IOException {
        private static final long serialVersionUID = 1;

        AlreadyLockedException(Path file) {
            super(
                    "another server writes "
                            + file
                            + "; give this one another dir or file name, or turn its saving off");
        }
    }

    /** The system call that takes a lock. It returns false if another process holds it. */
    interface Locker {
        boolean tryLock(FileChannel channel, boolean shared) throws IOException;
    }

    private final Map<Path, FileChannel> held = new HashMap<>();
    private final Log log;
    private final Locker locker;
    private boolean warned;

    FileLocks(Log log, Locker locker) {
        this.log = log;
        this.locker = locker;
    }

    /**
     * Locks {@code file} until it is released or this is closed, through an empty lock file beside
     * it.
     */
    public void acquire(Path file) throws IOException {
        Path lock = lockOf(file);
        if (held.containsKey(lock)) {
            return;
        }
        // Closing any descriptor of a file drops the process's lock, so a second server in this JVM
        // must not even open it. A system property is the only state that all class loaders share.
        if (System.getProperties().putIfAbsent(propertyFor(lock), "") != null) {
            throw new AlreadyLockedException(file);
        }
        try {
            // A run as another user leaves a file that this one can only read. A shared lock on it
            // still conflicts with that user's server.
            boolean shared = Files.exists(lock) && !Files.isWritable(lock);
            FileChannel channel =
                    shared ? FileChannel.open(lock, READ) : FileChannel.open(lock, CREATE, WRITE);
            held.put(lock, channel);
            if (isTaken(channel, shared, lock)) {
                throw new AlreadyLockedException(file);
            }
        } catch (IOException e) {
            unlock(lock);
            throw e;
        }
    }

    /**
     * Some shared and network mounts have no locks. That only gets a warning, so that saving still
     * works.
     */
    private boolean isTaken(FileChannel channel, boolean shared, Path lock) {
        try {
            return !locker.tryLock(channel, shared);
        } catch (IOException e) {
            if (!warned) {
                warned = true;
                log.warning(
                        "Cannot lock %s (%s), so nothing keeps a second server from writing the same files"
                                .formatted(lock, e.getMessage()));
            }
            return false;
        }
    }

    public boolean holds(Path file) throws IOException {
        return held.containsKey(lockOf(file));
    }

    /** Unlocks {@code file}, if this server holds its lock. */
    public void release(Path file) throws IOException {
        if (holds(file)) {
            unlock(lockOf(file));
        }
    }

    @Override
    public void close() throws IOException {
        for (Path lock : List.copyOf(held.keySet())) {
            unlock(lock);
        }
    }

    private void unlock(Path lock) throws IOException {
        try {
            FileChannel channel = held.remove(lock);
            if (channel != null) {
                channel.close();
            }
        } finally {
            System.clearProperty(propertyFor(lock));
        }
    }

    private static Path lockOf(Path file) throws IOException {
        return requireNonNull(file.getParent())
                .toRealPath()
                .resolve("." + file.getFileName() + ".lock");
    }

    private static String propertyFor(Path lock) {
        return "aeloop.lock." + lock;
    }
}
