package dev.aeloop.lua.code;

import static java.util.Objects.requireNonNull;

import dev.aeloop.lua.syntax.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One function's instructions as they grow, and its registers, which are handed out as a stack. */
final class Assembler {
    /** The most instructions without a jump, since the watchdog runs only at jumps and calls. */
    private static final int MAX_STRETCH = 100;

    private final List<Instruction> instructions = new ArrayList<>();
    private final Map<Variable, Integer> variables = new HashMap<>();
    private final int firstLine;
    private int top;
    private int registerCount;

    Assembler(int firstLine) {
        this.firstLine = firstLine;
    }

    Instruction emit(Op op, int a) {
        return emit(op, a, Operand.NIL);
    }

    Instruction emit(Op op, int a, Operand b) {
        return emit(op, a, b, Operand.NIL);
    }

    /** Adds an instruction. It takes the previous one's line, unless it is given its own. */
    Instruction emit(Op op, int a, Operand b, Operand c) {
        fetch(b);
        fetch(c);
        int line = instructions.isEmpty() ? firstLine : last().line();
        if (here() % MAX_STRETCH == MAX_STRETCH - 1) {
            instructions.add(new Instruction(Op.JUMP, here() + 1, Operand.NIL, Operand.NIL, line));
        }
        instructions.add(new Instruction(op, a, b, c, line));
        return last();
    }

    /**
     * Returns an operand's register, after loading it from its cell if need be. Lua reads a local
     * as late as it can, so {@code a + f()} sees what f has done to a.
     */
    int fetch(Operand operand) {
        if (operand.cell() >= 0) {
            emit(Op.GET_CELL, operand.register(), Operand.at(operand.cell()));
        }
        return operand.register();
    }

    Instruction last() {
        return instructions.get(instructions.size() - 1);
    }

    /** Emits a jump, whose target is yet to be set. */
    Instruction jump(Op op, boolean sense, Operand b, Operand c) {
        emit(op, 0, b, c).sense = sense;
        return last();
    }

    Instruction jump() {
        return emit(Op.JUMP, 0);
    }

    int here() {
        return instructions.size();
    }

    void patchToHere(List<Instruction> jumps) {
        patchTo(jumps, here());
    }

    void patchTo(List<Instruction> jumps, int target) {
        jumps.forEach(jump -> jump.a = target);
    }

    /** Returns the first free register. */
    int top() {
        return top;
    }

    void setTop(int top) {
        this.top = top;
        registerCount = Math.max(registerCount, top);
    }

    int reserve() {
        setTop(top + 1);
        return top - 1;
    }

    /** Binds variables to consecutive registers, starting at {@code first}. */
    void bind(List<Variable> declared, int first) {
        setTop(first);
        for (Variable variable : declared) {
            int register = reserve();
            variables.put(variable, register);
            if (variable.isCaptured()) {
                emit(Op.NEW_CELL, register, Operand.at(register));
            }
        }
    }

    int registerOf(Variable variable) {
        return requireNonNull(variables.get(variable));
    }

    Instruction[] instructions() {
        return instructions.toArray(new Instruction[0]);
    }

    int registerCount() {
        return registerCount;
    }
}
