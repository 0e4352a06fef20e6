package dev.aeloop.server.types.hyperloglog;

import static dev.aeloop.server.types.hyperloglog.HllFormat.HEADER_BYTES;
import static dev.aeloop.server.types.hyperloglog.HllFormat.REGISTERS;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;

/** The dense encoding: 6 bits for each register, from the lowest bit up, so 4 in each 3 bytes. */
final class DenseHll {
    static final int RANK_BITS = 6;
    static final int BYTES = HEADER_BYTES + REGISTERS * RANK_BITS / Byte.SIZE;

    private static final int RANK_MASK = (1 << RANK_BITS) - 1;
    private static final int GROUP_REGISTERS = 4;
    private static final int GROUP_BYTES = 3;

    private DenseHll() {}

    static int rank(StringValue counter, int register) {
        return (group(counter, groupStart(register)) >>> shift(register)) & RANK_MASK;
    }

    /** Raises a register of a stored counter by so much, in place. */
    static void add(StringValue counter, int register, int gain) {
        int at = groupStart(register);
        int group = group(counter, at) + (gain << shift(register));
        for (int i = 0; i < GROUP_BYTES; i++) {
            counter.setByte(at + i, group >>> (Byte.SIZE * i));
        }
    }

    /** Raises a register to {@code rank} if it is lower, and tells whether it was. */
    static boolean raise(byte[] counter, int register, int rank) {
        int at = groupStart(register);
        int group = group(counter, at);
        int gain = rank - ((group >>> shift(register)) & RANK_MASK);
        if (gain <= 0) {
            return false;
        }
        group += gain << shift(register);
        for (int i = 0; i < GROUP_BYTES; i++) {
            counter[at + i] = (byte) (group >>> (Byte.SIZE * i));
        }
        return true;
    }

    /** Raises each of {@code ranks} to the counter's. */
    static void mergeInto(byte[] ranks, Bytes counter) {
        byte[] array = counter.array();
        for (int first = 0; first < REGISTERS; first += GROUP_REGISTERS) {
            int group = group(array, counter.offset() + groupStart(first));
            for (int i = 0; i < GROUP_REGISTERS; i++) {
                int rank = (group >>> (RANK_BITS * i)) & RANK_MASK;
                ranks[first + i] = (byte) Math.max(ranks[first + i], rank);
            }
        }
    }

    private static int groupStart(int register) {
        return HEADER_BYTES + register / GROUP_REGISTERS * GROUP_BYTES;
    }

    private static int shift(int register) {
        return register % GROUP_REGISTERS * RANK_BITS;
    }

    private static int group(StringValue counter, int at) {
        return group(counter.getByte(at), counter.getByte(at + 1), counter.getByte(at + 2));
    }

    private static int group(byte[] array, int at) {
        return group(array[at], array[at + 1], array[at + 2]);
    }

    private static int group(byte low, byte middle, byte high) {
        return (low & 0xff) | ((middle & 0xff) << 8) | ((high & 0xff) << 16);
    }
}
