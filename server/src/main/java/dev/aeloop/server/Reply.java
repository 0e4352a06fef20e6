package dev.aeloop.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.bytes.Words;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Server#call} returns: a string, an integer, an array or null, as a client sees them
 * in RESP2. So a status such as {@code OK} and a score are strings, and a map is an array of
 * alternating keys and values. A reply is immutable, and equal to any other with the same content.
 *
 * <p>Reading a reply as the wrong type throws an {@link IllegalStateException} whose message shows
 * the reply. An item of an array, such as EXEC's, may be an error: reading that item throws a
 * {@link ReplyException}.
 */
public final class Reply {
    enum Kind {
        STRING,
        INTEGER,
        ARRAY,
        NULL,
        ERROR
    }

    private static final byte[] NO_BYTES = {};

    static final Reply NULL = scalar(Kind.NULL, NO_BYTES);

    private final Kind kind;
    private final byte[] content;
    private final List<Reply> items;

    private Reply(Kind kind, byte[] content, List<Reply> items) {
        this.kind = kind;
        this.content = content;
        this.items = items;
    }

    static Reply scalar(Kind kind, byte[] content) {
        return new Reply(kind, content, List.of());
    }

    static Reply array(List<Reply> items) {
        return new Reply(Kind.ARRAY, NO_BYTES, List.copyOf(items));
    }

    /**
     * {@return a string decoded as UTF-8, or an integer's digits}
     *
     * @throws IllegalStateException if this is null or an array
     */
    public String text() {
        return new String(content("a string"), UTF_8);
    }

    /**
     * {@return a copy of a string's bytes, or an integer's digits}
     *
     * @throws IllegalStateException if this is null or an array
     */
    public byte[] bytes() {
        return content("a string").clone();
    }

    /**
     * {@return an integer, or a string parsed as one} GET returns a counter as a string.
     *
     * @throws IllegalStateException if this is neither
     */
    public long integer() {
        Bytes digits = Bytes.of(content("an integer"));
        if (!Integers.isLong(digits)) {
            throw isNot("an integer");
        }
        return Integers.parse(digits);
    }

    /**
     * {@return an array's items, as an unmodifiable list}
     *
     * @throws IllegalStateException if this is not an array
     */
    public List<Reply> items() {
        if (orThrow().kind != Kind.ARRAY) {
            throw isNot("an array");
        }
        return items;
    }

    /** {@return whether this is null, as the reply to GET of a missing key is} */
    public boolean isNull() {
        return kind == Kind.NULL;
    }

    /** Returns this reply, or throws it if it is an error. */
    Reply orThrow() {
        if (kind == Kind.ERROR) {
            throw new ReplyException(new String(content, UTF_8));
        }
        return this;
    }

    private byte[] content(String wanted) {
        if (orThrow().kind == Kind.ARRAY || isNull()) {
            throw isNot(wanted);
        }
        return content;
    }

    private IllegalStateException isNot(String wanted) {
        return new IllegalStateException("the reply is not " + wanted + ": " + this);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Reply that
                && kind == that.kind
                && Arrays.equals(content, that.content)
                && items.equals(that.items);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, Arrays.hashCode(content), items);
    }

    /**
     * {@return the reply on one line, such as {@code ["a", 1, null]}} Strings are quoted as {@code
     * redis-cli} quotes them.
     */
    @Override
    public String toString() {
        return switch (kind) {
            case STRING -> Words.quote(Bytes.of(content));
            case INTEGER -> text();
            case ARRAY -> items.toString();
            case NULL -> "null";
            case ERROR -> "(error) " + new String(content, UTF_8);
        };
    }
}
