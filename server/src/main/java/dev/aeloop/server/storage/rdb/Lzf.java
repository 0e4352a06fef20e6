package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * LZF compression, without any framing.
 *
 * <pre>
 * 000nnnnn bytes                 n + 1 bytes as they are
 * nnnddddd dddddddd              n + 2 bytes from d + 1 back
 * 111ddddd nnnnnnnn dddddddd     n + 9 bytes from d + 1 back
 * </pre>
 */
final class Lzf {
    static final int FAILED = -1;
    static final String DAMAGED = "a compressed string is damaged";

    /** How far past its limit {@link #compress} may write. */
    static final int SLACK_BYTES = 3;

    private static final int MAX_LITERALS = 32;
    private static final int MAX_DISTANCE = 1 << 13;
    private static final int LONG_MATCH = 7;
    private static final int MAX_MATCH = 2 + LONG_MATCH + 0xff;
    private static final int HASH_BITS = 12;

    /**
     * Where each hash of four bytes was last seen. Positions keep counting up from one input to the
     * next, so that the table needs no clearing.
     */
    private final int[] places = new int[1 << HASH_BITS];

    private int nextPlace = 1;

    /** Returns the end of the result, or {@link #FAILED} if that would be past {@code limit}. */
    int compress(Bytes input, byte[] out, int offset, int limit) {
        byte[] in = input.array();
        int start = input.offset();
        int end = start + input.length();
        int shift = claimPlaces(input.length()) - start;
        int to = offset;
        int written = start;
        int misses = 0;
        for (int at = start; at <= end - Integer.BYTES; ) {
            int four = LittleEndian.int32(in, at);
            int slot = (four * 0x9e3779b1) >>> (Integer.SIZE - HASH_BITS);
            int distance = at + shift - places[slot];
            places[slot] = at + shift;
            if (distance > Math.min(at - start, MAX_DISTANCE)
                    || LittleEndian.int32(in, at - distance) != four) {
                // Skip ahead faster the longer nothing matches.
                at += 1 + (misses++ >> 4);
                continue;
            }
            to = literals(in, written, at, out, to, limit);
            if (to == FAILED) {
                return FAILED;
            }
            int length = matchLength(in, at, distance, Math.min(end - at, MAX_MATCH));
            to = reference(distance - 1, length - 2, out, to);
            at += length;
            written = at;
            misses = 0;
        }
        return literals(in, written, end, out, to, limit);
    }

    private int claimPlaces(int count) {
        if (nextPlace > Integer.MAX_VALUE - count) {
            Arrays.fill(places, 0);
            nextPlace = 1;
        }
        nextPlace += count;
        return nextPlace - count;
    }

    private static int matchLength(byte[] in, int at, int distance, int most) {
        int length = Integer.BYTES;
        for (; length <= most - Long.BYTES; length += Long.BYTES) {
            long difference =
                    LittleEndian.word(in, at + length)
                            ^ LittleEndian.word(in, at + length - distance);
            if (difference != 0) {
                return length + Long.numberOfTrailingZeros(difference) / Byte.SIZE;
            }
        }
        while (length < most && in[at + length] == in[at + length - distance]) {
            length++;
        }
        return length;
    }

    private static int literals(byte[] in, int from, int end, byte[] out, int offset, int limit) {
        if (end - from + Arithmetic.ceilDiv(end - from, MAX_LITERALS) > limit - offset) {
            return FAILED;
        }
        int to = offset;
        for (int at = from; at < end; at += MAX_LITERALS) {
            int count = Math.min(end - at, MAX_LITERALS);
            out[to] = (byte) (count - 1);
            System.arraycopy(in, at, out, to + 1, count);
            to += 1 + count;
        }
        return to;
    }

    private static int reference(int distance, int length, byte[] out, int offset) {
        int to = offset;
        out[to++] = (byte) (Math.min(length, LONG_MATCH) << 5 | distance >> 8);
        if (length >= LONG_MATCH) {
            out[to++] = (byte) (length - LONG_MATCH);
        }
        out[to] = (byte) distance;
        return to + 1;
    }

    /**
     * Decompresses a long string as it is read, and passes it on in pieces of {@link
     * RdbInput#PIECE_BYTES}. It keeps only the bytes that a reference can still reach.
     */
    static void expand(
            RdbInput in,
            int compressedLength,
            int length,
            ScratchBuffer scratch,
            Consumer<Bytes> pieces)
            throws IOException {
        byte[] window = scratch.room(MAX_DISTANCE + RdbInput.PIECE_BYTES + MAX_MATCH);
        long end = in.offset() + compressedLength;
        int pieceStart = 0;
        int to = 0;
        int left = length;
        while (in.offset() < end - 1) {
            int count = expandOne(in, end, window, to);
            if (count == FAILED || count > left) {
                throw in.corrupt(DAMAGED);
            }
            to += count;
            left -= count;
            if (to - pieceStart >= RdbInput.PIECE_BYTES) {
                pieces.accept(scratch.view(window, pieceStart, RdbInput.PIECE_BYTES));
                int dropped = pieceStart + RdbInput.PIECE_BYTES - MAX_DISTANCE;
                to -= dropped;
                System.arraycopy(window, dropped, window, 0, to);
                pieceStart = MAX_DISTANCE;
            }
        }
        if (in.offset() != end || left != 0) {
            throw in.corrupt(DAMAGED);
        }
        pieces.accept(scratch.view(window, pieceStart, to - pieceStart));
    }

    /** Expands one run of literals or one reference, and returns its length or {@link #FAILED}. */
    private static int expandOne(RdbInput in, long end, byte[] out, int to) throws IOException {
        int control = in.unsignedByte();
        if (control < MAX_LITERALS) {
            if (control + 1 > end - in.offset()) {
                return FAILED;
            }
            in.readFully(out, to, control + 1);
            return control + 1;
        }
        int count = (control >> 5) + 2;
        if (count == LONG_MATCH + 2) {
            count += in.unsignedByte();
        }
        if (in.offset() == end) {
            return FAILED;
        }
        int distance = (((control & 0x1f) << 8) | in.unsignedByte()) + 1;
        if (distance > to) {
            return FAILED;
        }
        repeat(out, to, distance, count);
        return count;
    }

    /**
     * Decompresses into the start of {@code out}, and tells whether the input was valid and gave
     * exactly {@code length} bytes. The rest of {@code out} may be overwritten too.
     */
    static boolean expand(Bytes input, byte[] out, int length) {
        byte[] in = input.array();
        int at = input.offset();
        int end = at + input.length();
        int to = 0;
        while (at < end - 1) {
            int control = in[at++] & 0xff;
            int count;
            if (control < MAX_LITERALS) {
                count = control + 1;
                if (count > end - at || count > length - to) {
                    return false;
                }
                System.arraycopy(in, at, out, to, count);
                at += count;
            } else {
                count = (control >> 5) + 2;
                if (count == LONG_MATCH + 2) {
                    count += in[at++] & 0xff;
                }
                if (at == end || count > length - to) {
                    return false;
                }
                int distance = ((control & 0x1f) << 8 | (in[at++] & 0xff)) + 1;
                if (distance > to) {
                    return false;
                }
                repeat(out, to, distance, count);
            }
            to += count;
        }
        return at == end && to == length;
    }

    private static void repeat(byte[] out, int to, int distance, int count) {
        int from = to - distance;
        if (distance >= Long.BYTES && count <= out.length - to - Long.BYTES) {
            for (int i = 0; i < count; i += Long.BYTES) {
                LittleEndian.setWord(out, to + i, LittleEndian.word(out, from + i));
            }
        } else if (distance == 1) {
            Arrays.fill(out, to, to + count, out[from]);
        } else {
            for (int i = 0; i < count; i++) {
                out[to + i] = out[from + i];
            }
        }
    }
}
