package dev.aeloop.sys;

import java.nio.ByteBuffer;

/**
 * The signatures that the native back ends are compiled against. The version in {@code
 * src/main/java22} implements them. Wherever this one is loaded, {@link NativeAccess} offers no
 * system calls, so no native back end opens and nothing calls it.
 */
@SuppressWarnings("DoNotCallSuggester")
public final class Memory {
    private Memory() {}

    public static long allocate(long size) {
        throw unsupported();
    }

    public static void free(long address) {
        throw unsupported();
    }

    public static ByteBuffer view(long address, int size) {
        throw unsupported();
    }

    public static long addressOf(ByteBuffer direct) {
        throw unsupported();
    }

    public static String getString(long address) {
        throw unsupported();
    }

    public static byte getByte(long address) {
        throw unsupported();
    }

    public static void putByte(long address, int value) {
        throw unsupported();
    }

    public static short getShort(long address) {
        throw unsupported();
    }

    public static void putShort(long address, int value) {
        throw unsupported();
    }

    public static int getInt(long address) {
        throw unsupported();
    }

    public static void putInt(long address, int value) {
        throw unsupported();
    }

    public static long getLong(long address) {
        throw unsupported();
    }

    public static void putLong(long address, long value) {
        throw unsupported();
    }

    public static void putTimespec(long address, long nanos) {
        throw unsupported();
    }

    private static UnsupportedOperationException unsupported() {
        return new UnsupportedOperationException("no native memory; " + NativeAccess.hint());
    }
}
