package dev.aeloop.server.types.streams;

/** Unsigned numbers in 7 bits to a byte, lowest first. The top bit says that more follow. */
final class Varints {
    private Varints() {}

    static int size(long value) {
        return (Long.SIZE + 6 - Long.numberOfLeadingZeros(value | 1)) / 7;
    }

    /** Returns the offset past what it wrote. */
    static int write(long value, byte[] into, int offset) {
        int at = offset;
        long rest = value;
        for (; (rest >>> 7) != 0; rest >>>= 7) {
            into[at++] = (byte) (rest | 0x80);
        }
        into[at] = (byte) rest;
        return at + 1;
    }

    static long read(byte[] bytes, int offset) {
        long value = 0;
        for (int at = offset, shift = 0; ; at++, shift += 7) {
            value |= (bytes[at] & 0x7fL) << shift;
            if (bytes[at] >= 0) {
                return value;
            }
        }
    }

    /** Returns the offset past the number at {@code offset}. */
    static int skip(byte[] bytes, int offset) {
        int at = offset;
        while (bytes[at] < 0) {
            at++;
        }
        return at + 1;
    }
}
