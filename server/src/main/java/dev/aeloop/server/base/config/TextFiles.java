package dev.aeloop.server.base.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.files.PortableFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.List;

/** Reads and replaces the files that people edit. In their text, each char is one byte. */
public final class TextFiles {
    static final int MAX_BYTES = 16 << 20;
    static final String BYTE_ORDER_MARK = Utf8.encode("\uFEFF").toString();

    private TextFiles() {}

    /** Reads lines with any ending, after any byte order mark. */
    public static List<String> lines(InputStream input) throws IOException {
        byte[] bytes = input.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new IOException("it is larger than " + (MAX_BYTES >> 20) + " MB");
        }
        // Bytes stay bytes, so a comment may be in any encoding that extends ASCII.
        var text = new String(bytes, ISO_8859_1);
        if (text.indexOf(0) >= 0) {
            throw new IOException("it holds NUL bytes; save it as UTF-8 text");
        }
        int start = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0;
        return text.substring(start).lines().toList();
    }

    /**
     * Replaces a file atomically, keeping its permissions. A new file is accessible only to its
     * owner.
     */
    public static void replace(Path file, byte[] bytes) throws IOException {
        if (bytes.length > MAX_BYTES) {
            throw new IOException("it would be larger than " + (MAX_BYTES >> 20) + " MB");
        }
        Path tempFile = Files.createTempFile(file.getParent(), "rewrite-", ".tmp");
        try {
            Files.write(tempFile, bytes, WRITE, SYNC);
            var posix = Files.getFileAttributeView(tempFile, PosixFileAttributeView.class);
            if (posix != null && Files.exists(file)) {
                copyAccess(Files.readAttributes(file, PosixFileAttributes.class), posix);
            }
            PortableFiles.retryRename(() -> Files.move(tempFile, file, ATOMIC_MOVE));
            syncFolderOf(file);
        } finally {
            Files.deleteIfExists(tempFile);
        }
    }

    private static void syncFolderOf(Path file) throws IOException {
        try {
            PortableFiles.syncDirectory(requireNonNull(file.getParent()));
        } catch (IOException e) {
            if (!PortableFiles.isUnsupportedSync(e)) {
                throw e;
            }
        }
    }

    private static void copyAccess(PosixFileAttributes from, PosixFileAttributeView to)
            throws IOException {
        try {
            to.setGroup(from.group());
            to.setOwner(from.owner());
        } catch (FileSystemException ignored) {
            // Only root can change a file's owner.
        }
        to.setPermissions(from.permissions());
    }
}
