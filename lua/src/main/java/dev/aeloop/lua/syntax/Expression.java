package dev.aeloop.lua.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression. Where it has a line, that is the line that its errors report. */
public sealed interface Expression {
    record Constant(@Nullable Object value) implements Expression {}

    record Varargs() implements Expression {}

    record Local(Variable variable) implements Expression {}

    record Upvalue(String name, int index) implements Expression {}

    record Global(String name, int line) implements Expression {}

    /** Parentheses, which keep one value and cannot be assigned to. */
    record Group(Expression inner) implements Expression {}

    record Unary(String operator, Expression operand, int line) implements Expression {}

    /** A run of {@code and}, or of {@code or}. */
    record Logical(boolean isAnd, List<Expression> operands) implements Expression {}

    record Concatenation(List<Expression> operands, int line) implements Expression {}

    record Constructor(List<Field> fields) implements Expression {}

    /** A constructor's field, which without a key takes the next position. */
    record Field(@Nullable Expression key, Expression value, int line) {}

    /**
     * A function's definition.
     *
     * @param varargTable the variable {@code arg}, if it is used: Lua 5.0's form of varargs
     */
    record Definition(
            List<Variable> parameters,
            boolean usesVarargs,
            @Nullable Variable varargTable,
            List<Variable> upvalues,
            List<Statement> body,
            int line)
            implements Expression {}

    /** A link in a chain such as {@code a.b(c) + d}, which may be too long for recursion. */
    sealed interface Link extends Expression {
        Expression left();
    }

    record Binary(Expression left, String operator, Expression right, int line) implements Link {}

    record Index(Expression left, Expression key, int line) implements Link {}

    record Call(
            Expression left,
            @Nullable String method,
            int methodLine,
            List<Expression> arguments,
            int line)
            implements Link {}
}
