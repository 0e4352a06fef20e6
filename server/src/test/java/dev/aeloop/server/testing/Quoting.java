package dev.aeloop.server.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Words;
import java.util.List;
import java.util.regex.Pattern;

/** The quoting of redis-cli, for Latin-1 strings in which a character is a byte. */
public final class Quoting {
    private static final Pattern BARE = Pattern.compile("[!-~&&[^\"']]+");

    private Quoting() {}

    public static List<String> split(String line) {
        byte[] bytes = line.getBytes(ISO_8859_1);
        List<Bytes> words = Words.split(bytes, 0, bytes.length);
        if (words == null) {
            throw new IllegalArgumentException("unbalanced quotes: " + line);
        }
        return words.stream().map(Bytes::toString).toList();
    }

    /** Undoes {@link #split}, quoting only the words that need it. */
    public static String join(List<String> words) {
        return words.stream()
                .map(word -> BARE.matcher(word).matches() ? word : quote(word))
                .collect(joining(" "));
    }

    public static String quote(String text) {
        return Words.quote(Bytes.of(text.getBytes(ISO_8859_1)));
    }
}
