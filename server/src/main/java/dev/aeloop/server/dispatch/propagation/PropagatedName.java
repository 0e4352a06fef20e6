package dev.aeloop.server.dispatch.propagation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.server.base.bytes.Bytes;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/**
 * The name under which a renamed command is propagated: the one that a Redis with the same {@code
 * rename-command} lines knows. A hint before the command gives its original name, so that this
 * server can replay it even if its renames change. Redis ignores the hint, which is an annotation
 * in the AOF and the argument of a PING in the replication stream.
 */
public record PropagatedName(String originalName, String name) {
    private static final String PREFIX = "RENAMED:";

    /** Redis reads an annotation into a buffer of 1 KB. */
    private static final int MAX_QUOTED_BYTES = 64;

    String hint() {
        return PREFIX + originalName + suffix(Bytes.of(name));
    }

    public static boolean isHint(Bytes text) {
        return text.prefix(PREFIX.length()).equals(PREFIX);
    }

    /**
     * Returns the original name that a hint gives for a word. Returns null if the hint is for
     * another word, as happens when a crash has cut off the command that followed it.
     */
    public static @Nullable String originalNameIn(String hint, Bytes word) {
        int end = hint.indexOf(':', PREFIX.length());
        return end >= 0 && hint.substring(end).equals(suffix(word))
                ? hint.substring(PREFIX.length(), end)
                : null;
    }

    private static String suffix(Bytes word) {
        return ":" + URLEncoder.encode(word.prefix(MAX_QUOTED_BYTES), ISO_8859_1);
    }
}
