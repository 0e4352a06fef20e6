package dev.aeloop.lua;

import static java.util.Objects.requireNonNull;

import dev.aeloop.lua.code.Instruction;
import dev.aeloop.lua.code.Op;
import dev.aeloop.lua.code.Prototype;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs instructions. A call from Lua to Lua takes a frame on the heap, and none of Java's. */
final class Interpreter {
    private static final List<String> RANGE_PARTS = List.of("initial value", "limit", "step");

    private final Lua lua;
    private final Operators operators;

    Interpreter(Lua lua, Operators operators) {
        this.lua = lua;
        this.operators = operators;
    }

    @Nullable Object callFromJava(@Nullable Object function, @Nullable Object[] arguments) {
        if (function instanceof Closure closure) {
            return run(enterFromJava(closure, arguments));
        }
        if (function instanceof Builtin builtin) {
            return callBuiltin(builtin, arguments);
        }
        return callFromJava(
                operators.callHandler(function, false), Values.prepend(function, arguments));
    }

    LuaFrame enterFromJava(Closure closure, @Nullable Object[] arguments) {
        LuaFrame frame = enter(new LuaFrame(lua.top, closure, arguments, 0, arguments.length));
        frame.returnsToJava = true;
        return frame;
    }

    /**
     * Runs until a frame returns to Java, or yields. After an error, whoever catches it has to
     * unwind the frames.
     */
    @Nullable Object run(LuaFrame start) {
        LuaFrame frame = start;
        while (true) {
            Instruction in = frame.code[frame.next++];
            @Nullable Object[] r = frame.registers;
            switch (in.op) {
                case MOVE -> r[in.a] = in.valueB(r);
                case NEW_CELL -> r[in.a] = new Cell(in.valueB(r));
                case GET_CELL -> r[in.a] = cell(r[in.b]).value;
                case SET_CELL -> cell(r[in.a]).value = in.valueB(r);
                case GET_UPVALUE -> r[in.a] = frame.closure.upvalues[in.b].value;
                case SET_UPVALUE -> frame.closure.upvalues[in.a].value = in.valueB(r);
                case GET_GLOBAL ->
                        r[in.a] = operators.index(frame.closure.environment(), in.constantB());
                case SET_GLOBAL ->
                        operators.assign(frame.closure.environment(), in.constantB(), in.valueC(r));
                case GET_INDEX -> r[in.a] = operators.index(in.valueB(r), in.valueC(r));
                case SET_INDEX -> operators.assign(r[in.a], in.valueB(r), in.valueC(r));
                case NEW_TABLE -> r[in.a] = new Table(lua, in.b);
                case SET_LIST -> setList(r[in.a], in.c, frame.list(lua, in.a + 1, in.b));
                case ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, POWER ->
                        r[in.a] = operators.arithmetic(in.op, in.valueB(r), in.valueC(r));
                case NEGATE -> r[in.a] = operators.arithmetic(in.op, in.valueB(r), in.valueB(r));
                case NOT -> r[in.a] = !Values.isTrue(in.valueB(r));
                case LENGTH -> r[in.a] = operators.length(in.valueB(r));
                case CONCATENATE -> r[in.a] = operators.concatenate(frame.list(lua, in.b, in.c));
                case JUMP -> jump(frame, in);
                case JUMP_IF -> jumpIf(frame, in, Values.isTrue(in.valueB(r)));
                case JUMP_IF_EQUAL ->
                        jumpIf(frame, in, operators.isEqual(in.valueB(r), in.valueC(r)));
                case JUMP_IF_LESS ->
                        jumpIf(frame, in, operators.isLess(in.valueB(r), in.valueC(r)));
                case JUMP_IF_AT_MOST ->
                        jumpIf(frame, in, operators.isAtMost(in.valueB(r), in.valueC(r)));
                case FOR_PREPARE -> prepareFor(frame, in);
                case FOR_LOOP -> stepFor(frame, in);
                case VARARGS -> frame.receive(frame.varargs);
                case VARARG_TABLE -> r[in.a] = varargTable(frame.varargs);
                case CLOSURE -> r[in.a] = close(frame, in);
                case CALL, TAIL_CALL -> {
                    Object outcome = call(frame, in);
                    if (outcome instanceof LuaFrame callee) {
                        frame = callee;
                    } else if (outcome instanceof Coroutine.Yield) {
                        return outcome;
                    } else {
                        frame.receive(outcome);
                    }
                }
                case RETURN -> {
                    Object result = in.b == 1 ? r[in.a] : frame.list(lua, in.a, in.b);
                    lua.top = frame.caller;
                    lua.release(frame.bytes());
                    if (frame.returnsToJava) {
                        return result;
                    }
                    frame = (LuaFrame) requireNonNull(frame.caller);
                    frame.receive(result);
                }
            }
        }
    }

    private static Cell cell(@Nullable Object register) {
        return (Cell) requireNonNull(register);
    }

    private static double number(@Nullable Object register) {
        return (Double) requireNonNull(register);
    }

    private void jumpIf(LuaFrame frame, Instruction in, boolean truth) {
        if (truth == in.sense) {
            jump(frame, in);
        }
    }

    /** No script runs for long without jumping or calling, so only those are counted. */
    private void jump(LuaFrame frame, Instruction in) {
        lua.spend(1);
        frame.next = in.a;
    }

    private void prepareFor(LuaFrame frame, Instruction in) {
        @Nullable Object[] r = frame.registers;
        for (int i = 0; i < RANGE_PARTS.size(); i++) {
            r[in.b + i] = lua.toNumber(r[in.b + i]);
            if (r[in.b + i] == null) {
                throw lua.error("'for' " + RANGE_PARTS.get(i) + " must be a number");
            }
        }
        r[in.b] = number(r[in.b]) - number(r[in.b + 2]);
        frame.next = in.a;
    }

    private void stepFor(LuaFrame frame, Instruction in) {
        @Nullable Object[] r = frame.registers;
        double limit = number(r[in.b + 1]);
        double step = number(r[in.b + 2]);
        double value = number(r[in.b]) + step;
        if (step > 0 ? value <= limit : value >= limit) {
            r[in.b] = value;
            r[in.b + 3] = r[in.b];
            jump(frame, in);
        }
    }

    private static void setList(@Nullable Object register, int first, @Nullable Object[] values) {
        var table = (Table) requireNonNull(register);
        table.makeRoom(first - 1 + values.length);
        for (int i = 0; i < values.length; i++) {
            table.set(first + i, values[i]);
        }
    }

    private Table varargTable(@Nullable Object[] varargs) {
        var table = new Table(lua);
        setList(table, 1, varargs);
        table.set("n", (double) varargs.length);
        return table;
    }

    private Closure close(LuaFrame frame, Instruction in) {
        var prototype = (Prototype) requireNonNull(in.constantB());
        Cell[] upvalues = new Cell[prototype.captures.length];
        lua.allocate(MemoryEstimator.OBJECT_BYTES * (1L + upvalues.length));
        for (int i = 0; i < upvalues.length; i++) {
            int from = prototype.captures[i];
            upvalues[i] = from < 0 ? frame.closure.upvalues[~from] : cell(frame.registers[from]);
        }
        return new Closure(prototype, upvalues, frame.closure.environment());
    }

    /** Returns the callee's frame, or a builtin's result. */
    private @Nullable Object call(LuaFrame frame, Instruction in) {
        Object function = frame.registers[in.a];
        if (function instanceof Closure closure && in.b >= 0 && in.op == Op.CALL) {
            return enter(new LuaFrame(frame, closure, frame.registers, in.a + 1, in.b));
        }
        @Nullable Object[] arguments = frame.list(lua, in.a + 1, in.b);
        if (!Values.isFunction(function)) {
            arguments = Values.prepend(function, arguments);
            function = operators.callHandler(function, true);
        }
        if (!(function instanceof Closure closure)) {
            return callBuiltin((Builtin) requireNonNull(function), arguments);
        }
        if (in.op == Op.CALL) {
            return enter(new LuaFrame(frame, closure, arguments, 0, arguments.length));
        }
        var callee = new LuaFrame(frame.caller, closure, arguments, 0, arguments.length);
        callee.returnsToJava = frame.returnsToJava;
        callee.tailCalls = Math.min(frame.tailCalls + 1, Lua.MAX_FRAMES);
        lua.release(frame.bytes());
        return enter(callee);
    }

    private LuaFrame enter(LuaFrame frame) {
        if (frame.depth > Lua.MAX_FRAMES) {
            throw lua.error("stack overflow");
        }
        // Push first, or the frame would be charged to a builtin that calls back, which would seem
        // to hold every such frame.
        lua.top = frame;
        lua.allocate(frame.bytes());
        return frame;
    }

    private @Nullable Object callBuiltin(Builtin builtin, @Nullable Object[] arguments) {
        lua.spend(1L + arguments.length);
        var args = new Args(lua, arguments);
        lua.top = args;
        Object result = builtin.call(args);
        lua.top = args.caller;
        return result;
    }
}
