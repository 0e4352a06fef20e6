package dev.aeloop.lua.syntax;

import java.util.List;

/** A statement. Where it has a line, that is the line that its errors report. */
public sealed interface Statement {
    record Declaration(List<Variable> variables, List<Expression> values) implements Statement {}

    record Assignment(List<Expression> targets, List<Expression> values, int line)
            implements Statement {}

    record Invocation(Expression.Call call) implements Statement {}

    record Block(List<Statement> body) implements Statement {}

    record If(List<Branch> branches, List<Statement> otherwise) implements Statement {}

    record Branch(Expression condition, List<Statement> body) {}

    record While(Expression condition, List<Statement> body) implements Statement {}

    record Repeat(List<Statement> body, Expression condition) implements Statement {}

    /** A numeric {@code for}, whose range is the start, the limit and the step. */
    record NumericFor(Variable variable, List<Expression> range, List<Statement> body, int line)
            implements Statement {}

    /** A generic {@code for}. */
    record GenericFor(
            List<Variable> variables, List<Expression> values, List<Statement> body, int line)
            implements Statement {}

    record Return(List<Expression> values) implements Statement {}

    record Break() implements Statement {}
}
