package dev.aeloop.server.types.bitmaps;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Errors;
import java.util.Locale;

/** How BITOP combines strings. */
enum BitOp {
    AND,
    OR,
    XOR,
    NOT;

    static BitOp named(Bytes word) {
        for (BitOp operator : values()) {
            if (word.is(operator.name().toLowerCase(Locale.ROOT))) {
                return operator;
            }
        }
        throw Errors.syntax();
    }

    /** Folds an operand's first bytes into the result so far, which NOT ignores. */
    void apply(byte[] result, byte[] operand, int length) {
        // A loop for each operator, since the JIT vectorizes only one without a branch.
        switch (this) {
            case AND -> {
                for (int i = 0; i < length; i++) {
                    result[i] &= operand[i];
                }
            }
            case OR -> {
                for (int i = 0; i < length; i++) {
                    result[i] |= operand[i];
                }
            }
            case XOR -> {
                for (int i = 0; i < length; i++) {
                    result[i] ^= operand[i];
                }
            }
            case NOT -> {
                for (int i = 0; i < length; i++) {
                    result[i] = (byte) ~operand[i];
                }
            }
        }
    }
}
