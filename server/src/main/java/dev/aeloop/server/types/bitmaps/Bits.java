package dev.aeloop.server.types.bitmaps;

import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.slab.NativeMemory;
import java.nio.ByteBuffer;

/**
 * A string as a row of bits, read and written where it lies. Bit 0 is the highest bit of the first
 * byte.
 */
final class Bits {
    static final long NONE = -1;

    private Bits() {}

    static long length(StringValue string) {
        return (long) string.length() * Byte.SIZE;
    }

    /** Reads up to 64 bits as an unsigned number. Those past the end are 0. */
    static long get(StringValue string, long first, int width) {
        long length = length(string);
        long value = 0;
        for (long at = first, end = first + width; at < end; ) {
            int taken = inSameByte(at, end);
            int holder = at < length ? string.getByte(byteOf(at)) : 0;
            at += taken;
            value = (value << taken) | ((holder >> restOfByte(at)) & ((1 << taken) - 1));
        }
        return value;
    }

    /** Makes sure that {@link #set} cannot fail for those of some bits that the string has now. */
    static void prepare(StringValue string, long first, long end) {
        string.bytes().prepare(byteOf(first), Math.min(byteOf(end - 1) + 1, string.length()));
    }

    /** Writes the lowest bits of a value, for which the string must have room. */
    static void set(StringValue string, long first, int width, long value) {
        for (long at = first, end = first + width; at < end; ) {
            int taken = inSameByte(at, end);
            int index = byteOf(at);
            at += taken;
            int mask = ((1 << taken) - 1) << restOfByte(at);
            int part = (int) (value >>> (end - at)) << restOfByte(at);
            string.setByte(index, (string.getByte(index) & ~mask) | (part & mask));
        }
    }

    /** Counts the ones from bit {@code first} to just before {@code end}, within the string. */
    static long count(StringValue string, long first, long end) {
        long ones = 0;
        for (long at = first; at < end; ) {
            int words = wordsInPiece(string, at, end);
            if (words > 0) {
                ones += countInWords(string, byteOf(at), words);
                at += (long) words * Long.SIZE;
            } else {
                int taken = inSameByte(at, end);
                ones += Long.bitCount(get(string, at, taken));
                at += taken;
            }
        }
        return ones;
    }

    /** Finds the first one or zero in a range like {@link #count}'s, or returns {@link #NONE}. */
    static long find(StringValue string, boolean one, long first, long end) {
        long unwanted = one ? 0 : -1;
        for (long at = first; at < end; ) {
            int words = wordsInPiece(string, at, end);
            if (words > 0) {
                at += (long) Long.SIZE * wordsEqualTo(unwanted, string, byteOf(at), words);
            }
            int taken = inSameByte(at, end);
            long wanted = (get(string, at, taken) ^ unwanted) & ((1 << taken) - 1);
            at += taken;
            if (wanted != 0) {
                return at - (Long.SIZE - Long.numberOfLeadingZeros(wanted));
            }
        }
        return NONE;
    }

    /** Counts the whole words that begin a range, and lie in one piece of the string. */
    private static int wordsInPiece(StringValue string, long first, long end) {
        return first % Byte.SIZE == 0
                ? string.bytes().contiguous(byteOf(first), byteOf(end - first)) / Long.BYTES
                : 0;
    }

    private static int countInWords(StringValue string, int from, int words) {
        long address = string.bytes().read(from);
        ByteBuffer buffer = string.pages().memory().buffer(address);
        int start = NativeMemory.offset(address);
        int ones = 0;
        for (int i = 0; i < words; i++) {
            ones += Long.bitCount(buffer.getLong(start + i * Long.BYTES));
        }
        return ones;
    }

    private static int wordsEqualTo(long word, StringValue string, int from, int words) {
        long address = string.bytes().read(from);
        ByteBuffer buffer = string.pages().memory().buffer(address);
        int start = NativeMemory.offset(address);
        int count = 0;
        while (count < words && buffer.getLong(start + count * Long.BYTES) == word) {
            count++;
        }
        return count;
    }

    private static int byteOf(long bit) {
        return (int) (bit / Byte.SIZE);
    }

    /** Counts the bits of a range that are in the same byte as its first. */
    private static int inSameByte(long first, long end) {
        return (int) Math.min(Byte.SIZE - first % Byte.SIZE, end - first);
    }

    /** Counts the bits from a position up to the next boundary between bytes. */
    private static int restOfByte(long at) {
        return Math.floorMod(-at, Byte.SIZE);
    }
}
