package dev.aeloop.server.base.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.base.bytes.Integers;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over replies, in RESP2 or RESP3. {@link #next} moves to an element, and the other
 * methods describe that element. An aggregate's header is one element, and its members follow it.
 *
 * <p>Nothing is allocated unless text is asked for. A {@code String} holds one byte in each char.
 */
public final class ReplyParser {
    /** What an element is, by its first byte. */
    public enum Type {
        STATUS,
        ERROR,
        INTEGER,
        BULK,
        /** A bulk string with no valid length, which is RESP2's null. */
        NULL_BULK,
        /** An array, which is RESP2's null array if its length is -1. */
        ARRAY,
        NULL,
        DOUBLE,
        VERBATIM,
        MAP,
        SET,
        /** Any other RESP3 type, or a line that is not RESP. */
        OTHER
    }

    private static final int CRLF_BYTES = 2;

    private byte[] input;
    private int limit;
    private int position;
    private Type type = Type.OTHER;
    private int lineStart;
    private int textStart;
    private int textEnd;

    public ReplyParser(byte[] input, int from, int to) {
        this.input = input;
        position = from;
        limit = to;
    }

    /** Reads what a writer holds, which must not be {@linkplain RespWriter#segmented segmented}. */
    public ReplyParser(RespWriter replies) {
        this(replies.bytes(), 0, replies.size());
    }

    /** Starts over on what a writer now holds, so that a hot path needs only one parser. */
    public void reset(RespWriter replies) {
        input = replies.bytes();
        position = 0;
        limit = replies.size();
    }

    /** Tells whether the last reply of a writer, which starts at an offset, is an error. */
    public static boolean isError(RespWriter replies, int offset) {
        return replies.isErrorAt(offset);
    }

    static boolean beginsError(byte first) {
        return typeOf(first) == Type.ERROR;
    }

    /**
     * Returns the {@link #message} of the reply at an offset of a writer, or null if it is not an
     * error.
     */
    public static @Nullable String errorAt(RespWriter replies, int offset) {
        ReplyParser error = replies.errorAt(offset);
        if (error == null) {
            return null;
        }
        error.next();
        return error.message();
    }

    /** Moves to the next element. Returns false, and consumes nothing, if it is incomplete. */
    public boolean next() {
        if (!nextLine()) {
            return false;
        }
        if (type != Type.BULK && type != Type.VERBATIM) {
            return true;
        }
        int length = length();
        if (length < 0) {
            type = Type.NULL_BULK;
        } else if (length > limit - position - CRLF_BYTES) {
            position = lineStart;
            return false;
        } else {
            textStart = position;
            textEnd = position + length;
            position = textEnd + CRLF_BYTES;
        }
        return true;
    }

    /**
     * Moves to the next line, as {@link #next} does, but takes only the header of a bulk string. A
     * bare LF ends a line too.
     */
    public boolean nextLine() {
        int end = position;
        while (end < limit && input[end] != '\n') {
            end++;
        }
        if (end == limit) {
            return false;
        }
        lineStart = position;
        type = typeOf(input[lineStart]);
        textEnd = end > lineStart && input[end - 1] == '\r' ? end - 1 : end;
        textStart = Math.min(lineStart + 1, textEnd);
        position = end + 1;
        return true;
    }

    /** Skips the members of the current element, if it is an aggregate. */
    public void skipMembers() {
        long left = memberCount();
        while (left > 0 && next()) {
            left += memberCount() - 1;
        }
    }

    /** Returns the offset of the first byte that has not been consumed. */
    public int position() {
        return position;
    }

    public Type type() {
        return type;
    }

    /** Returns the value of an {@link Type#INTEGER}, which must be well-formed. */
    public long integer() {
        return Integers.parse(input, textStart, textLength());
    }

    /** Returns the length in a header, or -1 if the header is null or has no valid length. */
    public int length() {
        long length = 0;
        for (int at = textStart; at < textEnd; at++) {
            int digit = input[at] - '0';
            length = length * 10 + digit;
            if (digit < 0 || digit > 9 || length > Integer.MAX_VALUE) {
                return -1;
            }
        }
        return textStart == textEnd ? -1 : (int) length;
    }

    /** Returns a bulk or verbatim string's content, or else the line after its type byte. */
    public String text() {
        return new String(input, textStart, textLength(), ISO_8859_1);
    }

    /** Returns a copy of the bytes of {@link #text}. */
    public byte[] textBytes() {
        return Arrays.copyOfRange(input, textStart, textEnd);
    }

    public int textLength() {
        return textEnd - textStart;
    }

    /** Returns {@link #text} decoded as UTF-8, for the log. */
    public String message() {
        return new String(input, textStart, textLength(), UTF_8);
    }

    /** Returns the line that {@link #nextLine} read, with its type byte. */
    public String line() {
        return new String(input, lineStart, textEnd - lineStart, ISO_8859_1);
    }

    private long memberCount() {
        return switch (type) {
            case ARRAY, SET -> Math.max(length(), 0);
            case MAP -> 2L * Math.max(length(), 0);
            default -> 0;
        };
    }

    private static Type typeOf(byte first) {
        return switch (first) {
            case '+' -> Type.STATUS;
            case '-' -> Type.ERROR;
            case ':' -> Type.INTEGER;
            case '$' -> Type.BULK;
            case '*' -> Type.ARRAY;
            case '_' -> Type.NULL;
            case ',' -> Type.DOUBLE;
            case '=' -> Type.VERBATIM;
            case '%' -> Type.MAP;
            case '~' -> Type.SET;
            default -> Type.OTHER;
        };
    }
}
