package dev.aeloop.server.base.files;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Copes with the systems and mounts that cannot sync a directory, or rename over an open file. */
public final class PortableFiles {
    public interface Operation {
        void run() throws IOException;
    }

    /**
     * The error texts that mean that a directory cannot be synced. Java gives the text, but no
     * errno.
     */
    private static final List<String> UNSUPPORTED =
            List.of(
                    "Invalid argument", // EINVAL
                    "No locks available", // ENOLCK
                    "Bad file descriptor", // EBADF, where a sync needs a descriptor that can write
                    "Operation not supported", // ENOTSUP
                    "Not supported", // ENOTSUP, in musl
                    "Function not implemented"); // ENOSYS

    private static final long FIRST_PAUSE_NANOS = 1_000_000;
    private static final long LAST_PAUSE_NANOS = 256_000_000;

    private PortableFiles() {}

    /**
     * Syncs a directory, which makes its entries durable. Check a failure with {@link
     * #isUnsupportedSync}.
     */
    public static void syncDirectory(Path directory) throws IOException {
        try (var channel = FileChannel.open(directory, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }

    /**
     * Tells whether a directory's sync failed only because it cannot be synced at all. That is so
     * on some shared and network mounts, and on Windows, where Java cannot open a directory.
     */
    public static boolean isUnsupportedSync(IOException failure) {
        if (failure instanceof AccessDeniedException) {
            return true;
        }
        String reason =
                failure instanceof FileSystemException e ? e.getReason() : failure.getMessage();
        return reason != null
                && (UNSUPPORTED.stream().anyMatch(reason::startsWith)
                        || isTranslatedEinval(reason));
    }

    /** Recognizes EINVAL in any locale, by comparing with the error from syncing /dev/null. */
    private static boolean isTranslatedEinval(String reason) {
        try (var channel = FileChannel.open(Path.of("/dev/null"), StandardOpenOption.READ)) {
            channel.force(true);
            return false;
        } catch (IOException e) {
            return reason.equals(e.getMessage());
        }
    }

    /**
     * Runs a rename, and tries again for half a second while it is refused. Windows refuses for as
     * long as a backup or a virus scanner has either file open.
     */
    public static void retryRename(Operation rename) throws IOException {
        for (long pause = FIRST_PAUSE_NANOS; ; pause *= 2) {
            try {
                rename.run();
                return;
            } catch (FileSystemException e) {
                // A sharing violation has no class of its own.
                boolean mayPass =
                        e instanceof AccessDeniedException
                                || e.getClass() == FileSystemException.class;
                if (!mayPass || pause > LAST_PAUSE_NANOS) {
                    throw e;
                }
            }
            LockSupport.parkNanos(pause);
        }
    }
}
