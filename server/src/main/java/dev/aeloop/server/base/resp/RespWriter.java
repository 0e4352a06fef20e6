package dev.aeloop.server.base.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.base.bytes.Integers;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes RESP: replies, and the commands that go to the AOF and to other servers. Each type takes
 * the form that the protocol in use has for it. An aggregate is its header followed by that many
 * elements. A {@code String} holds one byte in each char.
 */
public final class RespWriter {
    private static final int INITIAL_BYTES = 256;
    private static final int MAX_KEPT_BYTES = 4 * 1024 * 1024;
    private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    /** A type byte, a number and CRLF. */
    private static final int MAX_HEADER_BYTES = 1 + Integers.MAX_BYTES + 2;

    /** Where replies go. Each method tells whether there is room for more. */
    public interface Output {
        boolean write(byte[] bytes, int offset, int length);

        /**
         * Queues a heap buffer without copying it. The buffer is in use until it has no bytes
         * remaining.
         */
        boolean lend(ByteBuffer bytes);
    }

    private byte[] bytes = new byte[INITIAL_BYTES];
    private int size;
    private boolean resp3;
    private boolean zeroCopy;

    /** Null while there are none. */
    private @Nullable ZeroCopyBulks zeroCopyBulks;

    /**
     * Returns a writer that refers to large strings instead of copying them. Its output is complete
     * only through {@link #writeTo}, not through {@link #bytes}.
     */
    public static RespWriter zeroCopy() {
        var writer = new RespWriter();
        writer.zeroCopy = true;
        return writer;
    }

    /** Returns the bytes that {@code content} writes. */
    public static byte[] encode(Consumer<RespWriter> content) {
        var writer = new RespWriter();
        content.accept(writer);
        return writer.toArray();
    }

    /** Returns a command as an array of bulk strings. */
    public static byte[] encodeCommand(String... words) {
        var writer = new RespWriter();
        writer.array(words.length);
        for (String word : words) {
            writer.bulk(word);
        }
        return writer.toArray();
    }

    public static byte[] encodeError(String text) {
        var writer = new RespWriter();
        writer.error(text);
        return writer.toArray();
    }

    public boolean isZeroCopy() {
        return zeroCopy;
    }

    public void setProtocol(Protocol protocol) {
        resp3 = protocol == Protocol.RESP3;
    }

    public boolean isResp3() {
        return resp3;
    }

    /** Returns what has been written, from index 0 up to {@link #size}. */
    public byte[] bytes() {
        return bytes;
    }

    /** Returns a copy of what has been written. */
    public byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    /** Counts the bytes in the buffer, which leaves out zero-copy strings. */
    public int size() {
        return size;
    }

    /** Counts all bytes, including zero-copy strings. */
    public long totalSize() {
        return zeroCopyBulks == null ? size : size + zeroCopyBulks.bytes();
    }

    /**
     * Writes everything to an output, and tells whether that has room for more. Zero-copy strings
     * are handed over, so a second call would not include them.
     */
    public boolean writeTo(Output output) {
        int start = zeroCopyBulks == null ? 0 : zeroCopyBulks.writeTo(bytes, output);
        return output.write(bytes, start, size - start);
    }

    /** Discards all that was written after {@link #size} returned {@code mark}. */
    public void truncate(int mark) {
        size = mark;
        if (zeroCopyBulks != null) {
            zeroCopyBulks.cancelAfter(mark);
            if (zeroCopyBulks.bytes() == 0) {
                zeroCopyBulks = null;
            }
        }
    }

    public void clear() {
        truncate(0);
        if (bytes.length > MAX_KEPT_BYTES) {
            bytes = new byte[INITIAL_BYTES];
        }
    }

    public void ok() {
        reserve(5);
        bytes[size] = '+';
        bytes[size + 1] = 'O';
        bytes[size + 2] = 'K';
        size = endLine(size + 3);
    }

    /** Writes a simple string. Line breaks become spaces, so no text can forge a reply. */
    public void status(String text) {
        line('+', text);
    }

    /** Writes an error, whose text begins with its code. Line breaks become spaces. */
    public void error(String text) {
        line('-', text);
    }

    public void integer(long value) {
        header(':', value);
    }

    /** Writes 1 or 0, which is how commands answer yes or no in both protocols. */
    public void integer(boolean value) {
        header(':', value ? 1 : 0);
    }

    /** Writes a boolean, which is an integer in RESP2. */
    public void bool(boolean value) {
        if (resp3) {
            line('#', value ? "t" : "f");
        } else {
            integer(value);
        }
    }

    /** Writes an integer of any length, which is a bulk string in RESP2. */
    public void bigNumber(String digits) {
        if (resp3) {
            line('(', digits);
        } else {
            bulk(digits.replace('\r', ' ').replace('\n', ' '));
        }
    }

    /** Writes a double, which is a bulk string in RESP2. */
    public void decimal(double value) {
        reserve(MAX_HEADER_BYTES + Doubles.MAX_BYTES + 2);
        if (resp3) {
            bytes[size] = ',';
            size = endLine(Doubles.write(value, bytes, size + 1));
        } else {
            bulkDecimal(value);
        }
    }

    /** Writes a double that is already formatted. */
    public void decimal(String text) {
        if (resp3) {
            line(',', text);
        } else {
            bulk(text);
        }
    }

    private void bulkDecimal(double value) {
        if (Doubles.isInteger(value)) {
            bulk((long) value);
            return;
        }
        // The length comes first, so the text is written further on and then moved.
        reserve(2 * MAX_HEADER_BYTES + Doubles.MAX_BYTES + 2);
        int start = size + MAX_HEADER_BYTES;
        bulk(bytes, start, Doubles.write(value, bytes, start) - start);
    }

    public void nil() {
        nil('$');
    }

    /** Writes a null array. */
    public void nilArray() {
        nil('*');
    }

    public void bulk(byte[] array, int offset, int length) {
        reserve(MAX_HEADER_BYTES + 2L + length);
        int start = headerAt(size, '$', length);
        System.arraycopy(array, offset, bytes, start, length);
        size = endLine(start + length);
    }

    public void bulk(ByteBuffer buffer, int offset, int length) {
        reserve(MAX_HEADER_BYTES + 2L + length);
        int start = headerAt(size, '$', length);
        buffer.get(offset, bytes, start, length);
        size = endLine(start + length);
    }

    /**
     * Writes a bulk string without copying it, which requires {@link #isZeroCopy}. The buffer goes
     * to {@link Output#lend}.
     */
    public void bulkZeroCopy(ByteBuffer content) {
        checkLength(totalSize() + content.remaining());
        reserve(MAX_HEADER_BYTES + 2L);
        int start = headerAt(size, '$', content.remaining());
        if (zeroCopyBulks == null) {
            zeroCopyBulks = new ZeroCopyBulks();
        }
        zeroCopyBulks.add(start, content);
        size = endLine(start);
    }

    /**
     * Writes only a bulk string's header, for content that the caller sends itself. In a full sync
     * no {@link #bulkEnd} follows the content.
     */
    public void bulkHeader(long length) {
        header('$', length);
    }

    /** Writes the CRLF that follows a bulk string's content. */
    public void bulkEnd() {
        reserve(2);
        size = endLine(size);
    }

    /** Writes the header of a diskless sync's snapshot, which ends with {@code mark}. */
    public void eofMarkHeader(String mark) {
        line('$', "EOF:" + mark);
    }

    /** Writes an AOF annotation. */
    public void annotation(String text) {
        line('#', text);
    }

    public void bulk(Bytes value) {
        bulk(value.array(), value.offset(), value.length());
    }

    public void bulk(String text) {
        bulk(text.getBytes(ISO_8859_1), 0, text.length());
    }

    /** Writes an integer's digits as a bulk string. */
    public void bulk(long value) {
        reserve(2L * MAX_HEADER_BYTES);
        size = endLine(Integers.write(value, bytes, headerAt(size, '$', Integers.length(value))));
    }

    public void bulkOrNil(@Nullable Bytes value) {
        if (value == null) {
            nil();
        } else {
            bulk(value);
        }
    }

    /** Writes an array of bulk strings. */
    public void bulks(Collection<Bytes> values) {
        array(values.size());
        values.forEach(this::bulk);
    }

    /** Writes a verbatim string of format {@code txt}, which is a bulk string in RESP2. */
    public void verbatim(String text) {
        verbatim("txt", text);
    }

    /** Writes a verbatim string, whose format is cut or padded to three characters. */
    public void verbatim(String format, String text) {
        int start = size;
        bulk(resp3 ? (format + "   ").substring(0, 3) + ":" + text : text);
        if (resp3) {
            bytes[start] = '=';
        }
    }

    public void array(long count) {
        header('*', count);
    }

    /** Begins a map, which is a flat array of keys and values in RESP2. */
    public void map(long pairs) {
        header(resp3 ? '%' : '*', resp3 ? pairs : 2 * pairs);
    }

    /** Writes a key of a {@link #map}, and returns this for its value. */
    public RespWriter field(String name) {
        bulk(name);
        return this;
    }

    /** Begins RESP3's attributes of the reply that follows them. */
    public void attribute(long pairs) {
        header('|', pairs);
    }

    public void set(long count) {
        header(resp3 ? '~' : '*', count);
    }

    /** Begins a push message, which is an array in RESP2. */
    public void push(long count) {
        header(resp3 ? '>' : '*', count);
    }

    /**
     * Converts the one push message that it holds to a protocol. A message of bulk strings differs
     * only in its first byte, so it need be encoded only once for all subscribers.
     */
    public void convertPush(Protocol protocol) {
        bytes[0] = (byte) (protocol == Protocol.RESP3 ? '>' : '*');
    }

    /**
     * Puts an array's header in front of its elements, for when their number is known only at the
     * end. {@code mark} is what {@link #size} returned before the first.
     */
    public void arrayAt(int mark, long count) {
        insertHeader(mark, '*', count);
    }

    /** Inserts a map's header in front of its pairs; see {@link #arrayAt}. */
    public void mapAt(int mark, long pairs) {
        insertHeader(mark, resp3 ? '%' : '*', resp3 ? pairs : 2 * pairs);
    }

    /** Inserts a set's header in front of its elements; see {@link #arrayAt}. */
    public void setAt(int mark, long count) {
        insertHeader(mark, resp3 ? '~' : '*', count);
    }

    /** Writes bytes that are RESP already. */
    public void raw(byte[] array, int offset, int length) {
        reserve(length);
        System.arraycopy(array, offset, bytes, size, length);
        size += length;
    }

    private void nil(char resp2Type) {
        if (resp3) {
            line('_', "");
        } else {
            header(resp2Type, -1);
        }
    }

    private void line(char type, String text) {
        reserve(text.length() + 3L);
        bytes[size++] = (byte) type;
        for (int i = 0; i < text.length(); i++) {
            byte b = (byte) text.charAt(i);
            bytes[size++] = b == '\r' || b == '\n' ? (byte) ' ' : b;
        }
        size = endLine(size);
    }

    private void insertHeader(int mark, char type, long count) {
        int length = 1 + Integers.length(count) + 2;
        reserve(length);
        System.arraycopy(bytes, mark, bytes, mark + length, size - mark);
        headerAt(mark, type, count);
        size += length;
        if (zeroCopyBulks != null) {
            zeroCopyBulks.shiftAfter(mark, length);
        }
    }

    private void header(char type, long number) {
        reserve(MAX_HEADER_BYTES);
        size = headerAt(size, type, number);
    }

    private int headerAt(int at, char type, long number) {
        bytes[at] = (byte) type;
        return endLine(Integers.write(number, bytes, at + 1));
    }

    private int endLine(int at) {
        bytes[at] = '\r';
        bytes[at + 1] = '\n';
        return at + 2;
    }

    private void reserve(long more) {
        if (more > bytes.length - size) {
            grow(size + more);
        }
    }

    private void grow(long needed) {
        checkLength(needed);
        bytes = Arrays.copyOf(bytes, Arithmetic.clamp(2L * bytes.length, (int) needed, MAX_BYTES));
    }

    private static void checkLength(long replyBytes) {
        if (replyBytes > MAX_BYTES) {
            throw new OutOfMemoryError("a reply cannot be over 2 GB");
        }
    }
}
