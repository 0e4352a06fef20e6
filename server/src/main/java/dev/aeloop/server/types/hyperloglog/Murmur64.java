package dev.aeloop.server.types.hyperloglog;

import dev.aeloop.server.base.bytes.Bytes;

/** MurmurHash64A, with the seed that the format prescribes. */
final class Murmur64 {
    private static final long SEED = 0xadc83b19L;
    private static final long MULTIPLIER = 0xc6a4a7935bd1e995L;
    private static final int SHIFT = 47;

    private Murmur64() {}

    static long hash(Bytes data) {
        int length = data.length();
        int tailStart = length - length % Long.BYTES;
        long hash = SEED ^ (length * MULTIPLIER);
        for (int i = 0; i < tailStart; i += Long.BYTES) {
            hash = (hash ^ (fold(data.wordAt(i) * MULTIPLIER) * MULTIPLIER)) * MULTIPLIER;
        }
        if (tailStart < length) {
            for (int i = tailStart; i < length; i++) {
                hash ^= Byte.toUnsignedLong(data.at(i)) << (Byte.SIZE * (i - tailStart));
            }
            hash *= MULTIPLIER;
        }
        return fold(fold(hash) * MULTIPLIER);
    }

    private static long fold(long value) {
        return value ^ (value >>> SHIFT);
    }
}
