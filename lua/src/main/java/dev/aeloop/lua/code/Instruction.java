package dev.aeloop.lua.code;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One step of a function; {@link Op} says what its fields mean. Only the compiler changes them. */
public final class Instruction {
    /** As a number of results: however many there are. */
    public static final int ALL = -1;

    static final int CONSTANT = -1;
    private static final Name[] NO_NAMES = {};

    public Op op;
    public int a;
    public final int b;
    public final int c;
    public boolean sense;

    private final @Nullable Object constantB;
    private final @Nullable Object constantC;
    private int line;
    private @Nullable Name[] names = NO_NAMES;

    Instruction(Op op, int a, Operand b, Operand c, int line) {
        this.line = line;
        this.op = op;
        this.a = a;
        this.b = b.register();
        this.c = c.register();
        constantB = b.constant();
        constantC = c.constant();
    }

    /** Records what an error message needs: the line, and the operands' names in order. */
    void setDebugInfo(int line, @Nullable Name... names) {
        this.line = line;
        this.names = names;
    }

    public @Nullable Object valueB(@Nullable Object[] registers) {
        return b == CONSTANT ? constantB : registers[b];
    }

    public @Nullable Object valueC(@Nullable Object[] registers) {
        return c == CONSTANT ? constantC : registers[c];
    }

    public @Nullable Object constantB() {
        return constantB;
    }

    public @Nullable Object constantC() {
        return constantC;
    }

    public int line() {
        return line;
    }

    /** Returns the name of what it calls, which a metamethod does not have. */
    public @Nullable Name callee() {
        return op == Op.CALL || op == Op.TAIL_CALL ? nameOf(0) : null;
    }

    public void forEachName(Consumer<Name> action) {
        for (Name name : names) {
            if (name != null) {
                action.accept(name);
            }
        }
    }

    public @Nullable Name nameOf(int operand) {
        return operand >= 0 && operand < names.length ? names[operand] : null;
    }
}
