package dev.aeloop.server.base.bytes;

import static java.lang.Long.rotateLeft;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** SipHash-1-3. Without the secret key, a client cannot choose keys that collide. */
public final class SipHash {
    static final VarHandle WORDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int FINAL_ROUNDS = 3;

    private final long key0;
    private final long key1;

    public SipHash(long key0, long key1) {
        this.key0 = key0;
        this.key1 = key1;
    }

    public long hash(byte[] bytes, int offset, int length) {
        long v0 = key0 ^ 0x736f6d6570736575L;
        long v1 = key1 ^ 0x646f72616e646f6dL;
        long v2 = key0 ^ 0x6c7967656e657261L;
        long v3 = key1 ^ 0x7465646279746573L;
        int wholeWords = length >>> 3;
        // One round for each word and one for the tail; the final rounds take in no input.
        for (int round = 0; round <= wholeWords + FINAL_ROUNDS; round++) {
            long word = 0;
            if (round < wholeWords) {
                word = (long) WORDS.get(bytes, offset + round * Long.BYTES);
            } else if (round == wholeWords) {
                word = tail(bytes, offset + round * Long.BYTES, length & 7) | (long) length << 56;
            } else if (round == wholeWords + 1) {
                v2 ^= 0xff;
            }
            v3 ^= word;
            v0 += v1;
            v2 += v3;
            v1 = rotateLeft(v1, 13) ^ v0;
            v3 = rotateLeft(v3, 16) ^ v2;
            v0 = rotateLeft(v0, 32) + v3;
            v2 += v1;
            v1 = rotateLeft(v1, 17) ^ v2;
            v3 = rotateLeft(v3, 21) ^ v0;
            v2 = rotateLeft(v2, 32);
            v0 ^= word;
        }
        return v0 ^ v1 ^ v2 ^ v3;
    }

    /** Reads fewer than 8 bytes as a little-endian word. */
    static long tail(byte[] bytes, int offset, int count) {
        if (offset <= bytes.length - Long.BYTES) {
            return (long) WORDS.get(bytes, offset) & ((1L << (count * Byte.SIZE)) - 1);
        }
        long word = 0;
        for (int i = 0; i < count; i++) {
            word |= (bytes[offset + i] & 0xffL) << (i * Byte.SIZE);
        }
        return word;
    }
}
