package dev.aeloop.server.base.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.net.URI;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HexFormat;

/**
 * Converts between text and paths. With no locale, a JVM on Unix does that only for ASCII, but a
 * file URI can carry any bytes. Such a path has no usable {@code toString} or {@code toFile}.
 */
public final class FileNames {
    static final String LOCALE_ADVICE =
            "use UTF-8, and start the JVM with LC_ALL=C.UTF-8, as bin/aeloop-server does";

    private FileNames() {}

    /**
     * Resolves a name as {@link Path#resolve(String)} does, but falls back to UTF-8 if the locale
     * cannot encode it.
     */
    public static Path resolve(Path base, String name) {
        try {
            return base.resolve(name);
        } catch (InvalidPathException e) {
            if (File.separatorChar != '/' || name.indexOf(0) >= 0) {
                throw e;
            }
        }
        Path path = name.startsWith("/") ? Path.of("/") : base;
        for (String part : name.split("/", -1)) {
            if (!part.isEmpty()) {
                String escaped = HexFormat.of().withPrefix("%").formatHex(part.getBytes(UTF_8));
                path = path.resolve(Path.of(URI.create("file:///" + escaped)).getFileName());
            }
        }
        return path;
    }

    /** Returns the text that {@link #resolve} turns into this absolute path. */
    public static String text(Path path) {
        String text = path.toString();
        return Utf8.hasLostBytes(text) ? path.toUri().getPath().replaceFirst("/$", "") : text;
    }

    /**
     * Refuses a file name that the locale cannot encode. It is for names that are later handled as
     * strings, where {@link #resolve} does not help.
     */
    static void requireEncodable(String name) {
        try {
            // Mask all ASCII, such as wildcards, so that only the encoding is tested.
            var unused = Path.of(name.replaceAll("\\p{ASCII}", "a"));
        } catch (InvalidPathException e) {
            throw new ConfigException(
                    "the locale cannot encode this file name; " + LOCALE_ADVICE, e);
        }
    }
}
