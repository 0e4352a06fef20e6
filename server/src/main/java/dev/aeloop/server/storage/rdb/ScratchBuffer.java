package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;

/** A reusable buffer for one string at a time, so that reading makes no garbage. */
final class ScratchBuffer {
    private final Bytes view = new Bytes();
    private byte[] kept = {};

    /** Returns an array of at least this length, which is kept for the next string. */
    byte[] room(int length) {
        if (length > kept.length) {
            kept = new byte[Math.max(length + Long.BYTES, 2 * kept.length)];
        }
        return kept;
    }

    Bytes view(byte[] array, int offset, int length) {
        return view.point(array, offset, length);
    }

    Bytes copyOf(Bytes string) {
        byte[] array = room(string.length());
        string.copyTo(0, array, 0, string.length());
        return view(array, 0, string.length());
    }

    /** Ends the last view, so that the array of a long string can be collected. */
    void clear() {
        view.clear();
    }

    Bytes decimal(long value) {
        byte[] array = room(Integers.MAX_BYTES);
        return view(array, 0, Integers.write(value, array, 0));
    }
}
