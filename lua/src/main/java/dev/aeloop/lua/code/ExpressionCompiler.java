package dev.aeloop.lua.code;

import static dev.aeloop.lua.code.Operand.at;
import static dev.aeloop.lua.code.Operand.constant;

import dev.aeloop.lua.syntax.Expression;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compiles one function's expressions. Each leaves its value in the first free register. */
final class ExpressionCompiler {
    /** A constructor stores its positional values in runs of this many. */
    private static final int LIST_RUN = 50;

    private static final Map<String, Op> ARITHMETIC =
            Map.of(
                    "+", Op.ADD,
                    "-", Op.SUBTRACT,
                    "*", Op.MULTIPLY,
                    "/", Op.DIVIDE,
                    "%", Op.MODULO,
                    "^", Op.POWER);

    private final Assembler code;
    private final Function<Expression.Definition, Prototype> functions;

    ExpressionCompiler(Assembler code, Function<Expression.Definition, Prototype> functions) {
        this.code = code;
        this.functions = functions;
    }

    /** Returns an operand for an expression's value. A constant or a local needs no instruction. */
    Operand operand(Expression expression) {
        if (expression instanceof Expression.Constant constant) {
            return constant(constant.value());
        }
        if (expression instanceof Expression.Group group) {
            return operand(group.inner());
        }
        if (expression instanceof Expression.Local local) {
            int register = code.registerOf(local.variable());
            return local.variable().isCaptured()
                    ? new Operand(code.reserve(), null, Name.of(local), register)
                    : new Operand(register, null, Name.of(local));
        }
        return push(expression);
    }

    Operand push(Expression expression) {
        int target = code.top();
        if (expression instanceof Expression.Constant constant) {
            code.emit(Op.MOVE, target, constant(constant.value()));
        } else if (expression instanceof Expression.Varargs) {
            code.emit(Op.VARARGS, target, Operand.NIL, at(1));
        } else if (expression instanceof Expression.Local local) {
            Op op = local.variable().isCaptured() ? Op.GET_CELL : Op.MOVE;
            code.emit(op, target, at(code.registerOf(local.variable())));
        } else if (expression instanceof Expression.Upvalue upvalue) {
            code.emit(Op.GET_UPVALUE, target, at(upvalue.index()));
        } else if (expression instanceof Expression.Global global) {
            code.emit(Op.GET_GLOBAL, target, constant(global.name())).setDebugInfo(global.line());
        } else if (expression instanceof Expression.Group group) {
            push(group.inner());
        } else if (expression instanceof Expression.Unary unary) {
            unary(unary, target);
        } else if (expression instanceof Expression.Logical logical) {
            logical(logical, target);
        } else if (expression instanceof Expression.Concatenation joined) {
            concatenation(joined, target);
        } else if (expression instanceof Expression.Constructor table) {
            constructor(table.fields(), target);
        } else if (expression instanceof Expression.Definition definition) {
            code.emit(Op.CLOSURE, target, constant(functions.apply(definition)));
        } else {
            chain((Expression.Link) expression, 1);
        }
        code.setTop(target + 1);
        return new Operand(target, null, Name.of(expression));
    }

    /** Pushes all values of a list, and returns its length as {@link Op} describes it. */
    int pushAll(List<Expression> list) {
        boolean isOpen = !list.isEmpty() && isMultiple(list.get(list.size() - 1));
        int fixed = isOpen ? list.size() - 1 : list.size();
        list.subList(0, fixed).forEach(this::push);
        if (isOpen) {
            pushMultiple(list.get(list.size() - 1), Instruction.ALL);
        }
        return isOpen ? ~fixed : fixed;
    }

    /** Pushes a list, cut or padded with nils to a length. */
    void pushExactly(List<Expression> list, int count) {
        int end = code.top() + count;
        for (int i = 0; i < list.size(); i++) {
            if (i == list.size() - 1 && isMultiple(list.get(i))) {
                pushMultiple(list.get(i), Math.max(count - i, 0));
            } else {
                push(list.get(i));
            }
        }
        while (code.top() < end) {
            code.emit(Op.MOVE, code.reserve(), Operand.NIL);
        }
        code.setTop(end);
    }

    static boolean isMultiple(Expression expression) {
        return expression instanceof Expression.Call || expression instanceof Expression.Varargs;
    }

    private void pushMultiple(Expression expression, int results) {
        int first = code.top();
        if (expression instanceof Expression.Call call) {
            chain(call, results);
        } else {
            code.emit(Op.VARARGS, first, Operand.NIL, at(results));
        }
        code.setTop(first + Math.max(results, 0));
    }

    /** Returns jumps, which are taken if the condition's truth is {@code sense}. */
    List<Instruction> jumpsIf(Expression condition, boolean sense) {
        int top = code.top();
        List<Instruction> jumps;
        if (condition instanceof Expression.Group group) {
            jumps = jumpsIf(group.inner(), sense);
        } else if (condition instanceof Expression.Unary unary && unary.operator().equals("not")) {
            jumps = jumpsIf(unary.operand(), !sense);
        } else if (condition instanceof Expression.Logical logical) {
            jumps = logicalJumps(logical, sense);
        } else if (condition instanceof Expression.Binary binary
                && !ARITHMETIC.containsKey(binary.operator())) {
            jumps = List.of(compare(operand(binary.left()), binary, sense));
        } else {
            jumps = List.of(code.jump(Op.JUMP_IF, sense, operand(condition), Operand.NIL));
        }
        code.setTop(top);
        return jumps;
    }

    private List<Instruction> logicalJumps(Expression.Logical logical, boolean sense) {
        boolean deciding = !logical.isAnd();
        var early = new ArrayList<Instruction>();
        for (Expression operand : logical.operands().subList(0, logical.operands().size() - 1)) {
            early.addAll(jumpsIf(operand, deciding));
        }
        List<Instruction> last =
                jumpsIf(logical.operands().get(logical.operands().size() - 1), sense);
        if (deciding != sense) {
            code.patchToHere(early);
            return last;
        }
        early.addAll(last);
        return early;
    }

    private Instruction compare(Operand left, Expression.Binary binary, boolean sense) {
        Operand right = operand(binary.right());
        Instruction jump =
                switch (binary.operator()) {
                    case "==" -> code.jump(Op.JUMP_IF_EQUAL, sense, left, right);
                    case "~=" -> code.jump(Op.JUMP_IF_EQUAL, !sense, left, right);
                    case "<" -> code.jump(Op.JUMP_IF_LESS, sense, left, right);
                    case ">" -> code.jump(Op.JUMP_IF_LESS, sense, right, left);
                    case "<=" -> code.jump(Op.JUMP_IF_AT_MOST, sense, left, right);
                    default -> code.jump(Op.JUMP_IF_AT_MOST, sense, right, left);
                };
        jump.setDebugInfo(binary.line());
        return jump;
    }

    private void unary(Expression.Unary unary, int target) {
        Op op =
                switch (unary.operator()) {
                    case "-" -> Op.NEGATE;
                    case "#" -> Op.LENGTH;
                    default -> Op.NOT;
                };
        Operand operand = operand(unary.operand());
        code.emit(op, target, operand).setDebugInfo(unary.line(), operand.name());
    }

    private void logical(Expression.Logical logical, int target) {
        var decided = new ArrayList<Instruction>();
        for (Expression operand : logical.operands().subList(0, logical.operands().size() - 1)) {
            decided.add(code.jump(Op.JUMP_IF, !logical.isAnd(), push(operand), Operand.NIL));
            code.setTop(target);
        }
        push(logical.operands().get(logical.operands().size() - 1));
        code.patchToHere(decided);
    }

    private void concatenation(Expression.Concatenation joined, int target) {
        @Nullable Name[] names = new Name[joined.operands().size()];
        for (int i = 0; i < names.length; i++) {
            names[i] = push(joined.operands().get(i)).name();
        }
        code.emit(Op.CONCATENATE, target, at(target), at(names.length))
                .setDebugInfo(joined.line(), names);
    }

    private void constructor(List<Expression.Field> fields, int table) {
        int positions = (int) fields.stream().filter(field -> field.key() == null).count();
        boolean isOpen =
                positions > 0
                        && fields.get(fields.size() - 1).key() == null
                        && isMultiple(fields.get(fields.size() - 1).value());
        code.emit(Op.NEW_TABLE, code.reserve(), at(isOpen ? positions - 1 : positions));
        int stored = 0;
        int waiting = 0;
        for (Expression.Field field : fields) {
            if (waiting == LIST_RUN) {
                code.emit(Op.SET_LIST, table, at(waiting), at(stored + 1));
                stored += waiting;
                waiting = 0;
            }
            code.setTop(table + 1 + waiting);
            if (field.key() != null) {
                code.emit(Op.SET_INDEX, table, operand(field.key()), operand(field.value()))
                        .setDebugInfo(field.line());
            } else if (isOpen && field == fields.get(fields.size() - 1)) {
                pushMultiple(field.value(), Instruction.ALL);
                waiting = ~waiting;
            } else {
                push(field.value());
                waiting++;
            }
        }
        if (waiting != 0) {
            code.emit(Op.SET_LIST, table, at(waiting), at(stored + 1));
        }
    }

    private void chain(Expression.Link last, int results) {
        int target = code.top();
        var links = new ArrayDeque<Expression.Link>();
        Expression first = last;
        while (first instanceof Expression.Link link) {
            links.push(link);
            first = link.left();
        }
        Operand left = operand(first);
        for (Expression.Link link : links) {
            code.setTop(target + 1);
            if (link instanceof Expression.Binary binary) {
                binary(left, binary, target);
            } else if (link instanceof Expression.Index index) {
                code.emit(Op.GET_INDEX, target, left, operand(index.key()))
                        .setDebugInfo(index.line(), left.name());
            } else {
                call(left, (Expression.Call) link, target, link == last ? results : 1);
            }
            left = new Operand(target, null, Name.of(link));
        }
    }

    private void binary(Operand left, Expression.Binary binary, int target) {
        Op op = ARITHMETIC.get(binary.operator());
        if (op != null) {
            Operand right = operand(binary.right());
            code.emit(op, target, left, right)
                    .setDebugInfo(binary.line(), left.name(), right.name());
            return;
        }
        Instruction holds = compare(left, binary, true);
        code.emit(Op.MOVE, target, constant(false));
        Instruction done = code.jump();
        code.patchToHere(List.of(holds));
        code.emit(Op.MOVE, target, constant(true));
        code.patchToHere(List.of(done));
    }

    private void call(Operand callee, Expression.Call call, int target, int results) {
        Name name = callee.name();
        int receivers = 0;
        if (call.method() != null) {
            receivers = 1;
            code.emit(Op.MOVE, code.reserve(), callee);
            code.emit(Op.GET_INDEX, target, callee, constant(call.method()))
                    .setDebugInfo(call.methodLine(), name);
            name = new Name("method", call.method());
        } else if (code.fetch(callee) != target) {
            code.emit(Op.MOVE, target, callee);
        }
        int count = pushAll(call.arguments());
        count = count < 0 ? ~(~count + receivers) : count + receivers;
        code.emit(Op.CALL, target, at(count), at(results)).setDebugInfo(call.line(), name);
    }
}
