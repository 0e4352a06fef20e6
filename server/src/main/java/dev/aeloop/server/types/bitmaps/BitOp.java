package dev.aeloop.server.types.bitmaps;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Errors;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Locale;

/** How BITOP combines strings. */
enum BitOp {
    AND,
    OR,
    XOR,
    /** Computed as XOR with all ones. */
    NOT;

    private static final VarHandle WORDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    static BitOp named(Bytes word) {
        for (BitOp operator : values()) {
            if (word.is(operator.name().toLowerCase(Locale.ROOT))) {
                return operator;
            }
        }
        throw Errors.syntax();
    }

    /** Prepares a zeroed result for the first operand. */
    void begin(byte[] result) {
        if (this == AND || this == NOT) {
            Arrays.fill(result, (byte) -1);
        }
    }

    /** Folds in an operand, which counts as padded with zeros to the result's length. */
    void apply(byte[] result, Bytes operand) {
        int length = operand.length();
        int tailStart = length - length % Long.BYTES;
        for (int i = 0; i < tailStart; i += Long.BYTES) {
            WORDS.set(result, i, combine((long) WORDS.get(result, i), operand.wordAt(i)));
        }
        for (int i = tailStart; i < length; i++) {
            result[i] = (byte) combine(result[i], operand.at(i));
        }
        if (this == AND) {
            Arrays.fill(result, length, result.length, (byte) 0);
        }
    }

    private long combine(long left, long right) {
        if (this == AND) {
            return left & right;
        }
        return this == OR ? left | right : left ^ right;
    }
}
