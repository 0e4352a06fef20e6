package dev.aeloop.server.storage.slab;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Fills memory that nobody owns, when it is {@link NativeMemory#CHECKED}. A read of it then gives
 * nonsense, and a write is found when the block is reused.
 */
final class Poison {
    private static final ByteBuffer PATTERN = ByteBuffer.allocate(4096);

    static {
        Arrays.fill(PATTERN.array(), (byte) 0xdb);
    }

    private Poison() {}

    static void fill(NativeMemory memory, long address, int length) {
        memory.repeat(PATTERN, address, length);
    }

    static boolean isIntact(NativeMemory memory, long address, int length) {
        for (int done = 0; done < length; done += PATTERN.capacity()) {
            int count = Math.min(length - done, PATTERN.capacity());
            ByteBuffer part =
                    memory.buffer(address).slice(NativeMemory.offset(address) + done, count);
            if (!part.equals(PATTERN.slice(0, count))) {
                return false;
            }
        }
        return true;
    }
}
