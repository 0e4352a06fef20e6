package dev.aeloop.server.storage.rdb;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Numbers in arrays, lowest byte first. */
final class LittleEndian {
    private static final VarHandle WORDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private LittleEndian() {}

    static long word(byte[] bytes, int offset) {
        return (long) WORDS.get(bytes, offset);
    }

    static void setWord(byte[] bytes, int offset, long word) {
        WORDS.set(bytes, offset, word);
    }

    static int int32(byte[] bytes, int offset) {
        return (int) INTS.get(bytes, offset);
    }

    /** Reads a signed number of 1 to 8 bytes. */
    static long signed(byte[] bytes, int offset, int width) {
        long value = bytes[offset + width - 1];
        for (int i = width - 2; i >= 0; i--) {
            value = value << Byte.SIZE | (bytes[offset + i] & 0xff);
        }
        return value;
    }
}
