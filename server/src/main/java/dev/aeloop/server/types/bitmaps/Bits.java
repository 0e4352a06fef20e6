package dev.aeloop.server.types.bitmaps;

import dev.aeloop.server.base.bytes.Bytes;

/** A string as a row of bits. Bit 0 is the highest bit of the first byte. */
final class Bits {
    static final long NONE = -1;

    private Bits() {}

    static long length(Bytes string) {
        return (long) string.length() * Byte.SIZE;
    }

    /** Reads up to 64 bits as an unsigned number. Those past the end are 0. */
    static long get(Bytes string, long first, int width) {
        long value = 0;
        for (long at = first, end = first + width; at < end; ) {
            int taken = inSameByte(at, end);
            int holder = at < length(string) ? string.at((int) (at / Byte.SIZE)) : 0;
            at += taken;
            value = (value << taken) | ((holder >> restOfByte(at)) & ((1 << taken) - 1));
        }
        return value;
    }

    /** Writes the lowest bits of a value, for which the array must have room. */
    static void set(byte[] array, long first, int width, long value) {
        for (long at = first, end = first + width; at < end; ) {
            int taken = inSameByte(at, end);
            int index = (int) (at / Byte.SIZE);
            at += taken;
            int mask = ((1 << taken) - 1) << restOfByte(at);
            int part = (int) (value >>> (end - at)) << restOfByte(at);
            array[index] = (byte) ((array[index] & ~mask) | (part & mask));
        }
    }

    /** Counts the ones from bit {@code first} to just before {@code end}, within the string. */
    static long count(Bytes string, long first, long end) {
        int head = inSameByte(first, end);
        long ones = Long.bitCount(get(string, first, head));
        long at = first + head;
        int from = (int) (at / Byte.SIZE);
        int words = (int) ((end - at) / Long.SIZE);
        for (int i = 0; i < words; i++) {
            ones += Long.bitCount(string.wordAt(from + i * Long.BYTES));
        }
        at += (long) words * Long.SIZE;
        return ones + Long.bitCount(get(string, at, (int) (end - at)));
    }

    /** Finds the first one or zero in a range like {@link #count}'s, or returns {@link #NONE}. */
    static long find(Bytes string, boolean one, long first, long end) {
        long unwanted = one ? 0 : -1;
        for (long at = first; at < end; ) {
            if (at % Byte.SIZE == 0) {
                at += (long) Long.SIZE * wordsEqualTo(unwanted, string, at, end);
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

    private static int wordsEqualTo(long word, Bytes string, long first, long end) {
        int from = (int) (first / Byte.SIZE);
        int words = (int) ((end - first) / Long.SIZE);
        int count = 0;
        while (count < words && string.wordAt(from + count * Long.BYTES) == word) {
            count++;
        }
        return count;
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
