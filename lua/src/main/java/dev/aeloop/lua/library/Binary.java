package dev.aeloop.lua.library;

import static dev.aeloop.lua.number.Numbers.truncate;

import dev.aeloop.lua.Buffer;
import java.nio.ByteOrder;

/** Integers as the bytes of a string. */
final class Binary {
    private Binary() {}

    /** Reads an unsigned integer, of which the low 64 bits are kept. */
    static long read(String data, int start, int size, ByteOrder order) {
        long value = 0;
        for (int i = 0; i < size; i++) {
            int offset = order == ByteOrder.BIG_ENDIAN ? i : size - 1 - i;
            value = value << Byte.SIZE | data.charAt(start + offset);
        }
        return value;
    }

    /** Writes an integer's low bytes, with zeros for any past the eighth. */
    static void write(Buffer out, long value, int size, ByteOrder order) {
        for (int i = 0; i < size; i++) {
            int rank = order == ByteOrder.BIG_ENDIAN ? size - 1 - i : i;
            out.appendByte(rank < Long.BYTES ? (int) (value >>> (rank * Byte.SIZE)) : 0);
        }
    }

    /** Sign-extends an integer that {@link #read} returned. */
    static long signed(long value, int size) {
        long signBits = -1L << (size * Byte.SIZE - 1);
        return (value & signBits) == 0 ? value : value | signBits;
    }

    /** Makes a number a 64-bit integer, signed or not. One out of range comes out as on x86. */
    static long bitsOf(double value) {
        return value >= 0x1p63 ? truncate(value - 0x1p63) ^ Long.MIN_VALUE : truncate(value);
    }
}
