package dev.aeloop.lua.code;

import static dev.aeloop.lua.code.Operand.at;
import static dev.aeloop.lua.code.Operand.constant;

import dev.aeloop.lua.syntax.Expression;
import dev.aeloop.lua.syntax.Statement;
import dev.aeloop.lua.syntax.Variable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Compiles a function and its statements. */
public final class Compiler {
    private static final Name ITERATOR = new Name("", "(for generator)");

    private final String source;
    private final Expression.Definition definition;
    private final Assembler code;
    private final ExpressionCompiler expressions;
    private List<Instruction> breaks = new ArrayList<>();

    private Compiler(String source, Expression.Definition definition) {
        this.source = source;
        this.definition = definition;
        code = new Assembler(definition.line());
        expressions = new ExpressionCompiler(code, this::inner);
    }

    public static Prototype compile(String source, Expression.Definition chunk) {
        return new Compiler(source, chunk).function(new int[0]);
    }

    private Prototype function(int[] captures) {
        code.bind(definition.parameters(), 0);
        Variable varargTable = definition.varargTable();
        if (varargTable != null) {
            code.emit(definition.usesVarargs() ? Op.MOVE : Op.VARARG_TABLE, code.top());
            code.bind(List.of(varargTable), code.top());
        }
        block(definition.body());
        code.emit(Op.RETURN, 0, at(0));
        return new Prototype(source, definition, code, captures);
    }

    private Prototype inner(Expression.Definition function) {
        int[] captures = function.upvalues().stream().mapToInt(this::capture).toArray();
        return new Compiler(source, function).function(captures);
    }

    private int capture(Variable variable) {
        int upvalue = definition.upvalues().indexOf(variable);
        return upvalue < 0 ? code.registerOf(variable) : ~upvalue;
    }

    private void block(List<Statement> body) {
        int top = code.top();
        body.forEach(this::statement);
        code.setTop(top);
    }

    private void statement(Statement statement) {
        int top = code.top();
        if (statement instanceof Statement.Declaration declaration) {
            expressions.pushExactly(declaration.values(), declaration.variables().size());
            code.bind(declaration.variables(), top);
            top = code.top();
        } else if (statement instanceof Statement.Assignment assignment) {
            assignment(assignment);
        } else if (statement instanceof Statement.Invocation invocation) {
            expressions.pushExactly(List.of(invocation.call()), 0);
        } else if (statement instanceof Statement.Block block) {
            block(block.body());
        } else if (statement instanceof Statement.If conditional) {
            conditional(conditional);
        } else if (statement instanceof Statement.While loop) {
            breakable(() -> whileLoop(loop));
        } else if (statement instanceof Statement.Repeat loop) {
            breakable(() -> repeatLoop(loop));
        } else if (statement instanceof Statement.NumericFor loop) {
            breakable(() -> numericFor(loop));
        } else if (statement instanceof Statement.GenericFor loop) {
            breakable(() -> genericFor(loop));
        } else if (statement instanceof Statement.Return result) {
            returnStatement(result.values());
        } else if (statement instanceof Statement.Break) {
            breaks.add(code.jump());
        } else {
            throw new AssertionError("A statement of no known kind");
        }
        code.setTop(top);
    }

    /** Everything on both sides is evaluated before anything is assigned. */
    private void assignment(Statement.Assignment assignment) {
        List<Expression> targets = assignment.targets();
        boolean isSingle = targets.size() == 1 && assignment.values().size() == 1;
        var stores = new ArrayList<Consumer<Operand>>();
        var assigned = new HashSet<Expression>();
        targets.stream()
                .filter(target -> !isSingle && target instanceof Expression.Local)
                .forEach(assigned::add);
        for (Expression target : targets) {
            stores.add(storeTo(target, assigned, assignment.line()));
        }
        if (isSingle) {
            stores.get(0).accept(expressions.operand(assignment.values().get(0)));
            return;
        }
        int first = code.top();
        expressions.pushExactly(assignment.values(), targets.size());
        for (int i = targets.size() - 1; i >= 0; i--) {
            stores.get(i).accept(at(first + i));
        }
    }

    private Consumer<Operand> storeTo(Expression target, Set<Expression> assigned, int line) {
        if (target instanceof Expression.Local local) {
            Op op = local.variable().isCaptured() ? Op.SET_CELL : Op.MOVE;
            return value -> code.emit(op, code.registerOf(local.variable()), value);
        }
        if (target instanceof Expression.Upvalue upvalue) {
            return value -> code.emit(Op.SET_UPVALUE, upvalue.index(), value);
        }
        if (target instanceof Expression.Global global) {
            return value ->
                    code.emit(Op.SET_GLOBAL, 0, constant(global.name()), value).setDebugInfo(line);
        }
        var index = (Expression.Index) target; // The parser lets no other target through.
        Operand table = partOfTarget(index.left(), assigned);
        Operand key =
                index.key() instanceof Expression.Constant
                        ? expressions.operand(index.key())
                        : partOfTarget(index.key(), assigned);
        return value ->
                code.emit(Op.SET_INDEX, code.fetch(table), key, value)
                        .setDebugInfo(line, table.name());
    }

    /** A local that the same statement assigns is copied, so that its old value is used. */
    private Operand partOfTarget(Expression part, Set<Expression> assigned) {
        boolean staysPut = part instanceof Expression.Local && !assigned.contains(part);
        return staysPut ? expressions.operand(part) : expressions.push(part);
    }

    private void conditional(Statement.If conditional) {
        var done = new ArrayList<Instruction>();
        for (Statement.Branch branch : conditional.branches()) {
            List<Instruction> skips = expressions.jumpsIf(branch.condition(), false);
            block(branch.body());
            if (branch != conditional.branches().get(conditional.branches().size() - 1)
                    || !conditional.otherwise().isEmpty()) {
                done.add(code.jump());
            }
            code.patchToHere(skips);
        }
        block(conditional.otherwise());
        code.patchToHere(done);
    }

    private void breakable(Runnable loop) {
        List<Instruction> outerBreaks = breaks;
        breaks = new ArrayList<>();
        loop.run();
        code.patchToHere(breaks);
        breaks = outerBreaks;
    }

    private void whileLoop(Statement.While loop) {
        int start = code.here();
        breaks.addAll(expressions.jumpsIf(loop.condition(), false));
        block(loop.body());
        code.emit(Op.JUMP, start);
    }

    private void repeatLoop(Statement.Repeat loop) {
        int start = code.here();
        loop.body().forEach(this::statement);
        code.patchTo(expressions.jumpsIf(loop.condition(), false), start);
    }

    private void numericFor(Statement.NumericFor loop) {
        int counter = code.top();
        loop.range().forEach(expressions::push);
        Instruction begin = code.emit(Op.FOR_PREPARE, 0, at(counter));
        begin.setDebugInfo(loop.line());
        int start = code.here();
        code.bind(List.of(loop.variable()), counter + 3);
        block(loop.body());
        code.patchToHere(List.of(begin));
        code.emit(Op.FOR_LOOP, start, at(counter));
    }

    private void genericFor(Statement.GenericFor loop) {
        int iterator = code.top();
        int first = iterator + 3;
        expressions.pushExactly(loop.values(), 3);
        int start = code.here();
        for (int i = 0; i < 3; i++) {
            code.emit(Op.MOVE, code.reserve(), at(iterator + i));
        }
        code.emit(Op.CALL, first, at(2), at(loop.variables().size()))
                .setDebugInfo(loop.line(), ITERATOR);
        breaks.add(code.jump(Op.JUMP_IF_EQUAL, true, at(first), Operand.NIL));
        code.emit(Op.MOVE, iterator + 2, at(first));
        code.bind(loop.variables(), first);
        block(loop.body());
        code.emit(Op.JUMP, start);
    }

    private void returnStatement(List<Expression> values) {
        int first = code.top();
        int count = expressions.pushAll(values);
        if (values.size() == 1 && values.get(0) instanceof Expression.Call) {
            code.last().op = Op.TAIL_CALL;
        }
        code.emit(Op.RETURN, first, at(count));
    }
}
