package dev.aeloop.server.storage.slab;

import java.nio.ByteBuffer;

/**
 * Access to memory with no check, which needs Java 22. From that version on, the class in {@code
 * src/main/java22} replaces this one.
 */
final class RawMemory {
    private RawMemory() {}

    static boolean isAvailable() {
        return false;
    }

    static long addressOf(ByteBuffer buffer) {
        return 0;
    }

    static byte getByte(long address) {
        throw unavailable();
    }

    static void putByte(long address, byte value) {
        throw unavailable();
    }

    static short getShort(long address) {
        throw unavailable();
    }

    static void putShort(long address, short value) {
        throw unavailable();
    }

    static int getInt(long address) {
        throw unavailable();
    }

    static void putInt(long address, int value) {
        throw unavailable();
    }

    static long getLong(long address) {
        throw unavailable();
    }

    static void putLong(long address, long value) {
        throw unavailable();
    }

    private static UnsupportedOperationException unavailable() {
        return new UnsupportedOperationException("raw memory needs Java 22");
    }
}
