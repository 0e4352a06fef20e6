package dev.aeloop.server.base.bytes;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The quoting of inline commands and configuration lines. Double quotes allow {@code \xHH} and C's
 * escapes, and single quotes only {@code \'}. A quote may open within a word, but ends the word.
 */
public final class Words {
    private static final String CONTROLS = "\n\r\t\b\007";
    private static final String CONTROL_LETTERS = "nrtba";

    private final byte[] bytes;
    private final int end;
    private final ByteArrayOutputStream word = new ByteArrayOutputStream();
    private int at;

    private Words(byte[] bytes, int from, int to) {
        this.bytes = bytes;
        this.at = from;
        this.end = to;
    }

    /** Returns the words, each in an array of its own, or null if the quotes are unbalanced. */
    public static @Nullable List<Bytes> split(byte[] bytes, int from, int to) {
        return new Words(bytes, from, to).readAll();
    }

    /** Returns {@code text} as printable ASCII in double quotes, which {@link #split} undoes. */
    public static String quote(Bytes text) {
        var quoted = new StringBuilder(text.length() + 2).append('"');
        for (int i = 0; i < text.length(); i++) {
            byte b = text.at(i);
            if (b == '"' || b == '\\') {
                quoted.append('\\').append((char) b);
            } else if (b >= ' ' && b <= '~') {
                quoted.append((char) b);
            } else if (CONTROLS.indexOf(b) >= 0) {
                quoted.append('\\').append(CONTROL_LETTERS.charAt(CONTROLS.indexOf(b)));
            } else {
                HexFormat.of().toHexDigits(quoted.append("\\x"), b);
            }
        }
        return quoted.append('"').toString();
    }

    private @Nullable List<Bytes> readAll() {
        List<Bytes> words = new ArrayList<>();
        while (at < end) {
            if (isSpace(bytes[at])) {
                at++;
            } else if (readWord()) {
                words.add(Bytes.of(word.toByteArray()));
                word.reset();
            } else {
                return null;
            }
        }
        return words;
    }

    private boolean readWord() {
        while (at < end && !endsBareWord(bytes[at])) {
            byte b = bytes[at++];
            if (b == '"' || b == '\'') {
                return readQuoted(b);
            }
            word.write(b);
        }
        return true;
    }

    private boolean readQuoted(byte quote) {
        while (at < end) {
            byte b = bytes[at++];
            if (b == quote) {
                return at == end || isSpace(bytes[at]);
            }
            boolean escape = b == '\\' && at < end && (quote == '"' || bytes[at] == quote);
            word.write(escape ? readEscape() : b);
        }
        return false;
    }

    private int readEscape() {
        byte b = bytes[at++];
        if (b == 'x'
                && at + 1 < end
                && HexFormat.isHexDigit(bytes[at])
                && HexFormat.isHexDigit(bytes[at + 1])) {
            at += 2;
            return HexFormat.fromHexDigit(bytes[at - 2]) << 4
                    | HexFormat.fromHexDigit(bytes[at - 1]);
        }
        int control = CONTROL_LETTERS.indexOf(b);
        return control < 0 ? b : CONTROLS.charAt(control);
    }

    private static boolean isSpace(byte b) {
        return b == ' ' || (b >= '\t' && b <= '\r');
    }

    /** A vertical tab or a form feed is space between words, but text within one. */
    private static boolean endsBareWord(byte b) {
        return b == ' ' || b == '\t' || b == '\n' || b == '\r';
    }
}
