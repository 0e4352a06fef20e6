package dev.aeloop.server.base.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A view of a range of bytes in an array that it does not own. A request's arguments are such views
 * into the read buffer, and are pointed elsewhere for the next request: {@link #copy} one to keep
 * it.
 *
 * <p>Wherever the server holds protocol bytes in a {@code String}, each char is one byte (ISO
 * 8859-1), so that any byte string survives the round trip.
 */
public final class Bytes implements Comparable<Bytes> {
    private static final byte[] NONE = {};

    private byte[] array = NONE;
    private int offset;
    private int length;
    private int hash;
    private boolean hashed;

    /** Makes an empty view. */
    public Bytes() {}

    public static Bytes of(byte[] array) {
        return new Bytes().point(array, 0, array.length);
    }

    public static Bytes of(String text) {
        return of(text.getBytes(ISO_8859_1));
    }

    /** Points this view at other bytes, and returns it. */
    public Bytes point(byte[] array, int offset, int length) {
        // Storing a reference costs a write barrier, and the array is usually the same.
        if (this.array != array) {
            this.array = array;
        }
        this.offset = offset;
        this.length = length;
        hashed = false;
        return this;
    }

    /** Empties this view, and drops its reference to the array. */
    public void clear() {
        point(NONE, 0, 0);
    }

    public byte[] array() {
        return array;
    }

    public int offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    public byte at(int index) {
        return array[offset + index];
    }

    /**
     * Returns the keyed hash. It is cached, which is safe since a server has only one {@code
     * hasher}.
     */
    public int hash(SipHash hasher) {
        if (!hashed) {
            hash = (int) hasher.hash(array, offset, length);
            hashed = true;
        }
        return hash;
    }

    /** Tells whether these bytes spell {@code lowerCaseWord}, in any ASCII letter case. */
    public boolean is(String lowerCaseWord) {
        if (length != lowerCaseWord.length()) {
            return false;
        }
        for (int i = 0; i < length; i++) {
            if (toLowerCase(at(i)) != lowerCaseWord.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    public boolean startsWith(Bytes prefix) {
        return length >= prefix.length
                && Arrays.equals(
                        array,
                        offset,
                        offset + prefix.length,
                        prefix.array,
                        prefix.offset,
                        prefix.offset + prefix.length);
    }

    /** Returns the first 8 bytes as one number, with ASCII letters in lower case. */
    public long lowerCaseHead() {
        long word = length < Long.BYTES ? SipHash.tail(array, offset, length) : wordAt(0);
        // Each sum sets a byte's top bit if the byte is at least 'A', or past 'Z'.
        long low = word & 0x7f7f7f7f7f7f7f7fL;
        long upperCase = (low + 0x3f3f3f3f3f3f3f3fL) & ~(low + 0x2525252525252525L) & ~word;
        return word | ((upperCase & 0x8080808080808080L) >>> 2);
    }

    /** Reads 8 bytes as a little-endian number. */
    public long wordAt(int index) {
        return (long) SipHash.WORDS.get(array, offset + index);
    }

    public static int toLowerCase(byte b) {
        return b >= 'A' && b <= 'Z' ? b + ('a' - 'A') : b;
    }

    public byte[] toArray() {
        return Arrays.copyOfRange(array, offset, offset + length);
    }

    /** Returns the same bytes in an array of their own. */
    public Bytes copy() {
        return of(toArray());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bytes that
                && Arrays.equals(
                        array,
                        offset,
                        offset + length,
                        that.array,
                        that.offset,
                        that.offset + that.length);
    }

    /** Orders by unsigned bytes. */
    @Override
    public int compareTo(Bytes that) {
        return Arrays.compareUnsigned(
                array, offset, offset + length, that.array, that.offset, that.offset + that.length);
    }

    /**
     * Returns an unkeyed hash. A {@code HashMap} still resists collisions, since it orders
     * colliding {@link Comparable} keys.
     */
    @Override
    public int hashCode() {
        int result = 1;
        for (int i = 0; i < length; i++) {
            result = 31 * result + at(i);
        }
        return result;
    }

    /** Returns at most the first {@code maxBytes}. */
    public String prefix(int maxBytes) {
        return new String(array, offset, Math.min(length, maxBytes), ISO_8859_1);
    }

    /**
     * Returns the text up to the first zero byte, which is as much of an argument as Redis's error
     * messages quote.
     */
    public String quotable() {
        return quotable(length);
    }

    /** Returns at most {@code maxBytes} of {@link #quotable()}. */
    public String quotable(int maxBytes) {
        String text = prefix(maxBytes);
        int zero = text.indexOf(0);
        return zero < 0 ? text : text.substring(0, zero);
    }

    @Override
    public String toString() {
        return prefix(length);
    }
}
