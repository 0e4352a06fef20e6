package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import java.util.Arrays;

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

    /** Returns the length that the input would expand to, without allocating. */
    static long expandedLength(Bytes input) {
        long total = 0;
        for (long at = 0; at < input.length() - 1; ) {
            int control = input.at((int) at) & 0xff;
            if (control < MAX_LITERALS) {
                total += control + 1;
                at += control + 2;
            } else if (control >> 5 < LONG_MATCH) {
                total += (control >> 5) + 2;
                at += 2;
            } else {
                total += (input.at((int) at + 1) & 0xff) + LONG_MATCH + 2;
                at += 3;
            }
        }
        return total;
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
