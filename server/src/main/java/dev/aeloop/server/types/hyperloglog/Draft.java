package dev.aeloop.server.types.hyperloglog;

import static dev.aeloop.server.types.hyperloglog.Format.HEADER_BYTES;
import static dev.aeloop.server.types.hyperloglog.Format.REGISTERS;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a counter to work on. A sparse counter may turn out to be corrupt half way through a
 * command, and the stored one is then still as it was.
 */
final class Draft {
    /**
     * How many pairs of runs are tried for joining after a change. The same registers can be
     * written in many ways, and with this number the bytes come out as Redis's do.
     */
    private static final int JOIN_ATTEMPTS = 5;

    private final byte[] array = new byte[Runs.MAX_BYTES];
    private final Bytes view = new Bytes();
    private int end;
    private int maxSparseBytes;
    private boolean dense;

    // The run before the last one sought, and its first register. PFMERGE goes through the
    // registers in order, and would otherwise walk from the start for each.
    private int previous;
    private int previousRegister;

    /** Begins from a counter whose header has been checked, or from an empty one. */
    void load(@Nullable Bytes counter, long maxSparseBytes) {
        this.maxSparseBytes = (int) Math.min(maxSparseBytes, array.length);
        if (counter == null) {
            Format.writeSparseHeader(array);
            end = Runs.write(array, HEADER_BYTES, 0, REGISTERS);
        } else if (counter.length() > array.length) {
            throw Format.corrupt();
        } else {
            end = counter.length();
            System.arraycopy(counter.array(), counter.offset(), array, 0, end);
        }
        dense = Format.isDense(bytes());
        rewind();
    }

    /** Returns the counter as it now stands. */
    Bytes bytes() {
        return view.point(array, 0, end);
    }

    /** Offers a register a rank, and tells whether that changed it. */
    boolean raise(int register, int rank) {
        if (rank > Runs.MAX_RANK) {
            makeDense();
        }
        return dense ? Dense.raise(array, register, rank) : raiseInRun(register, rank);
    }

    void makeDense() {
        if (dense) {
            return;
        }
        byte[] ranks = new byte[REGISTERS];
        Runs.mergeInto(ranks, bytes());
        end = Dense.BYTES;
        Arrays.fill(array, HEADER_BYTES, end, (byte) 0);
        for (int register = 0; register < REGISTERS; register++) {
            Dense.raise(array, register, ranks[register]);
        }
        Format.markDense(array);
        dense = true;
    }

    /** Splits the register's run in up to three: those before it, itself, and those after it. */
    private boolean raiseInRun(int register, int rank) {
        if (register < previousRegister + Runs.length(array, previous, end)) {
            rewind();
        }
        int at = previous;
        int before = register - previousRegister;
        int length = Runs.length(array, at, end);
        while (before >= length) {
            previous = at;
            previousRegister = register - before;
            before -= length;
            at += Runs.bytes(array[at]);
            length = Runs.length(array, at, end);
        }
        int oldRank = Runs.rank(array[at]);
        if (oldRank >= rank) {
            return false;
        }
        int after = length - before - 1;
        int oldBytes = Runs.bytes(array[at]);
        int growth = Runs.bytes(oldRank, before) + 1 + Runs.bytes(oldRank, after) - oldBytes;
        if (growth > 0 && end + growth > maxSparseBytes) {
            makeDense();
            return Dense.raise(array, register, rank);
        }
        shiftTail(at + oldBytes, growth);
        at = Runs.write(array, at, oldRank, before);
        at = Runs.write(array, at, rank, 1);
        Runs.write(array, at, oldRank, after);
        joinFrom(previous);
        return true;
    }

    private void rewind() {
        previous = HEADER_BYTES;
        previousRegister = 0;
    }

    private void joinFrom(int start) {
        int at = start;
        for (int i = 0; i < JOIN_ATTEMPTS && at + 1 < end; i++) {
            if (!tryJoin(at)) {
                at += Runs.bytes(array[at]);
            }
        }
    }

    private boolean tryJoin(int at) {
        int rank = Runs.rank(array[at]);
        if (rank == 0 || Runs.rank(array[at + 1]) != rank) {
            return false;
        }
        int length = Runs.length(array, at, end) + Runs.length(array, at + 1, end);
        if (length > Runs.MAX_RANKED_LENGTH) {
            return false;
        }
        Runs.write(array, at, rank, length);
        shiftTail(at + 2, -1);
        return true;
    }

    private void shiftTail(int from, int distance) {
        System.arraycopy(array, from, array, from + distance, end - from);
        end += distance;
    }
}
