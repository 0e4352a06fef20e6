package dev.aeloop.server.types.hyperloglog;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.CommandException;

/**
 * What the dense and sparse encodings of a HyperLogLog counter share: the header, and how an
 * element's hash chooses a register and a rank. The rank is the position of the hash's lowest 1 bit
 * above the index, and a register keeps the highest that it has seen.
 *
 * <pre>
 * "HYLL" | encoding | 3 unused bytes | cached estimate, little-endian; negative if stale
 * </pre>
 */
final class HllFormat {
    static final int HEADER_BYTES = 16;
    static final int INDEX_BITS = 14;
    static final int REGISTERS = 1 << INDEX_BITS;
    static final int MAX_RANK = Long.SIZE - INDEX_BITS + 1;

    private static final int MAGIC = 'H' | 'Y' << 8 | 'L' << 16 | 'L' << 24;
    private static final int FORM_AT = 4;
    private static final int ESTIMATE_AT = 8;
    private static final byte DENSE = 0;
    private static final byte SPARSE = 1;

    private HllFormat() {}

    static int register(long hash) {
        return (int) hash & (REGISTERS - 1);
    }

    static int rank(long hash) {
        return Math.min(Long.numberOfTrailingZeros(hash >>> INDEX_BITS) + 1, MAX_RANK);
    }

    /**
     * Throws unless a string of this length is a HyperLogLog. It reads only the header: a sparse
     * body is checked later, as it is read.
     */
    static void check(Bytes header, int length) {
        boolean valid =
                length >= HEADER_BYTES
                        && (int) header.wordAt(0) == MAGIC
                        && (isDense(header)
                                ? length == DenseHll.BYTES
                                : header.at(FORM_AT) == SPARSE);
        if (!valid) {
            throw new CommandException("WRONGTYPE Key is not a valid HyperLogLog string value.");
        }
    }

    static CommandException corrupt() {
        return new CommandException("INVALIDOBJ Corrupted HLL object detected");
    }

    static void writeSparseHeader(byte[] counter) {
        putWord(counter, 0, MAGIC);
        counter[FORM_AT] = SPARSE;
        cacheEstimate(counter, 0);
    }

    static boolean isDense(Bytes counter) {
        return counter.at(FORM_AT) == DENSE;
    }

    static void markDense(byte[] counter) {
        counter[FORM_AT] = DENSE;
    }

    /** Returns the cached estimate, which is negative if it is stale. */
    static long cachedEstimate(Bytes counter) {
        return counter.wordAt(ESTIMATE_AT);
    }

    static void cacheEstimate(byte[] counter, long estimate) {
        putWord(counter, ESTIMATE_AT, estimate);
    }

    static void markStale(byte[] counter) {
        counter[HEADER_BYTES - 1] |= Byte.MIN_VALUE;
    }

    private static void putWord(byte[] counter, int at, long word) {
        for (int i = 0; i < Long.BYTES; i++) {
            counter[at + i] = (byte) (word >>> (Byte.SIZE * i));
        }
    }
}
