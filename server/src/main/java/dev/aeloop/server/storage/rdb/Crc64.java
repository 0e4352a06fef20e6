package dev.aeloop.server.storage.rdb;

/** The checksum of RDB files and payloads: CRC-64/Jones, reflected, starting from 0. */
public final class Crc64 {
    private static final long POLYNOMIAL = 0x95ac9329ac4bc9b5L;
    private static final int SLICES = 2 * Long.BYTES;

    /** Slice n holds what a byte adds to the checksum when n more bytes follow it. */
    private static final long[] TABLE = table();

    private Crc64() {}

    /** Extends the checksum {@code crc} with more bytes, and returns it. */
    public static long update(long crc, byte[] bytes, int offset, int length) {
        long sum = crc;
        int at = offset;
        int end = offset + length;
        for (; at <= end - SLICES; at += SLICES) {
            sum =
                    fold(LittleEndian.word(bytes, at + Long.BYTES), 0)
                            ^ fold(sum ^ LittleEndian.word(bytes, at), Long.BYTES);
        }
        for (; at < end; at++) {
            sum = TABLE[(int) (sum ^ bytes[at]) & 0xff] ^ (sum >>> 8);
        }
        return sum;
    }

    private static long fold(long word, int following) {
        return (slice(following + 7, word) ^ slice(following + 6, word >>> 8))
                ^ (slice(following + 5, word >>> 16) ^ slice(following + 4, word >>> 24))
                ^ (slice(following + 3, word >>> 32) ^ slice(following + 2, word >>> 40))
                ^ (slice(following + 1, word >>> 48) ^ slice(following, word >>> 56));
    }

    private static long slice(int number, long lowByte) {
        return TABLE[(number << 8) + ((int) lowByte & 0xff)];
    }

    private static long[] table() {
        long[] table = new long[SLICES << 8];
        for (int i = 0; i < table.length; i++) {
            long crc = i < 256 ? i : table[i - 256];
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                crc = (crc >>> 1) ^ (-(crc & 1) & POLYNOMIAL);
            }
            table[i] = crc;
        }
        return table;
    }
}
