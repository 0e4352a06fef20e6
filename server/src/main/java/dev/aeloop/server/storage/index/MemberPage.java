package dev.aeloop.server.storage.index;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The layout of a page: a byte array with places for 64 short entries. It starts with the end
 * offset of each place, 16 bits each, and the entries follow in order. An unused place has length
 * 0.
 */
final class MemberPage {
    static final int PLACES = Long.SIZE;
    static final int HEADER_BYTES = PLACES * Character.BYTES;

    private static final VarHandle ENDS =
            MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle FOUR_ENDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONE_IN_EACH = 0x0001_0001_0001_0001L;

    private MemberPage() {}

    static int start(byte[] page, int place) {
        return place == 0 ? HEADER_BYTES : end(page, place - 1);
    }

    static int end(byte[] page, int place) {
        return HEADER_BYTES + (char) ENDS.get(page, place * Character.BYTES);
    }

    static int usedBytes(byte[] page) {
        return end(page, PLACES - 1);
    }

    /**
     * Changes an entry's length, keeping its leading bytes, and returns the page or a resized copy
     * of it. Only growing can run out of memory, and then nothing has changed.
     */
    static byte[] resize(byte[] page, int place, int length) {
        int end = end(page, place);
        int used = usedBytes(page);
        int growth = length - (end - start(page, place));
        byte[] target = used + growth > page.length ? copyFor(page, used + growth) : page;
        System.arraycopy(target, end, target, end + growth, used - end);
        int first = place * Character.BYTES;
        long ones = ONE_IN_EACH << (first % Long.BYTES * Byte.SIZE);
        for (int at = first & -Long.BYTES; at < HEADER_BYTES; at += Long.BYTES) {
            FOUR_ENDS.set(target, at, (long) FOUR_ENDS.get(target, at) + ones * growth);
            ones = ONE_IN_EACH;
        }
        try {
            boolean isSparse = growth < 0 && used + growth < target.length / 2;
            return isSparse ? copyFor(target, used + growth) : target;
        } catch (OutOfMemoryError e) {
            return target;
        }
    }

    private static byte[] copyFor(byte[] page, int neededBytes) {
        return Arrays.copyOf(page, neededBytes + neededBytes / 4);
    }
}
