package dev.aeloop.lua;

import dev.aeloop.lua.code.Instruction;
import dev.aeloop.lua.code.Op;
import dev.aeloop.lua.code.Prototype;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A call of a Lua function. */
final class LuaFrame extends Frame {
    final Closure closure;
    final Instruction[] code;
    final @Nullable Object[] registers;
    final @Nullable Object[] varargs;

    /** Whether its caller is Java code, and not another Lua frame. */
    boolean returnsToJava;

    /** How many frames it has replaced by tail calls. They still count as stack levels. */
    int tailCalls;

    int next;

    /**
     * All results of the last call or {@code ...}, kept for the expression list that ends with
     * them.
     */
    @Nullable Object[] openValues = Values.NONE;

    LuaFrame(
            @Nullable Frame caller,
            Closure closure,
            @Nullable Object[] arguments,
            int first,
            int count) {
        super(caller);
        this.closure = closure;
        Prototype prototype = closure.prototype;
        code = prototype.code;
        registers = new Object[prototype.registerCount];
        int named = Math.min(count, prototype.parameterCount);
        System.arraycopy(arguments, first, registers, 0, named);
        varargs =
                prototype.keepsVarargs
                        ? Arrays.copyOfRange(arguments, first + named, first + count)
                        : Values.NONE;
    }

    Instruction current() {
        return code[Math.max(next - 1, 0)];
    }

    long bytes() {
        return 2 * MemoryEstimator.OBJECT_BYTES
                + (long) MemoryEstimator.SLOT_BYTES * (registers.length + varargs.length);
    }

    Position position() {
        return new Position(closure.prototype.source, current().line());
    }

    /** Copies out a list, whose length is as {@link Op} describes it. */
    @Nullable Object[] list(Lua lua, int first, int length) {
        if (length >= 0) {
            return Arrays.copyOfRange(registers, first, first + length);
        }
        // Such a list can grow with every call or return, without bound.
        lua.allocate((long) MemoryEstimator.SLOT_BYTES * openValues.length);
        @Nullable Object[] list = new Object[~length + openValues.length];
        System.arraycopy(registers, first, list, 0, ~length);
        System.arraycopy(openValues, 0, list, ~length, openValues.length);
        openValues = Values.NONE;
        return list;
    }

    /** Stores as many results as the current instruction asks for. */
    void receive(@Nullable Object result) {
        Instruction asking = current();
        if (asking.c == 1) {
            registers[asking.a] = Values.first(result);
        } else if (asking.c == Instruction.ALL) {
            openValues = Values.all(result);
        } else if (asking.c > 0) {
            @Nullable Object[] values = Values.all(result);
            for (int i = 0; i < asking.c; i++) {
                registers[asking.a + i] = i < values.length ? values[i] : null;
            }
        }
    }
}
