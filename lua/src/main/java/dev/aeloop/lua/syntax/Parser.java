package dev.aeloop.lua.syntax;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses functions and their statements. */
public final class Parser {
    private static final Set<String> BLOCK_ENDS =
            Set.of("else", "elseif", "end", "until", Token.END);

    private final Tokens tokens;
    private final Scope scope;
    private final ExpressionParser expressions;

    private Parser(Tokens tokens, Scope scope) {
        this.tokens = tokens;
        this.scope = scope;
        expressions = new ExpressionParser(tokens, scope);
    }

    /**
     * Parses a whole chunk, as the body of a function that takes varargs.
     *
     * @param onToken runs for each token, and may end the work by throwing
     */
    public static Expression.Definition chunk(String source, Runnable onToken) {
        var tokens = new Tokens(source, onToken);
        var scope = new Scope(null, tokens, 0);
        scope.takesVarargs = true;
        List<Statement> body = new Parser(tokens, scope).block();
        tokens.expect(Token.END);
        return new Expression.Definition(List.of(), scope.usesVarargs, null, List.of(), body, 1);
    }

    /** Parses a function from its parameters on. */
    static Expression.Definition function(Tokens tokens, Scope outer, boolean isMethod, int line) {
        var scope = new Scope(outer, tokens, line);
        var parser = new Parser(tokens, scope);
        List<Variable> parameters = parser.parameters(isMethod);
        Variable arg = scope.takesVarargs ? scope.declare("arg") : null;
        List<Statement> body = parser.block();
        tokens.expectClosing("end", "function", line);
        scope.endBlock(0);
        Variable usedArg = arg != null && arg.used ? arg : null;
        return new Expression.Definition(
                parameters, scope.usesVarargs, usedArg, scope.upvalues, body, line);
    }

    private List<Variable> parameters(boolean isMethod) {
        var parameters = new ArrayList<Variable>();
        if (isMethod) {
            parameters.add(scope.declare("self"));
        }
        tokens.expect("(");
        if (!tokens.at(")")) {
            do {
                if (tokens.skip("...")) {
                    scope.takesVarargs = true;
                } else if (tokens.current().kind() == Token.Kind.NAME) {
                    parameters.add(scope.declare(tokens.name()));
                } else {
                    throw tokens.error("<name> or '...' expected");
                }
            } while (!scope.takesVarargs && tokens.skip(","));
        }
        tokens.expect(")");
        return parameters;
    }

    private List<Statement> block() {
        int begun = scope.beginBlock();
        List<Statement> body = statements();
        scope.endBlock(begun);
        return body;
    }

    private List<Statement> statements() {
        tokens.descend();
        var body = new ArrayList<Statement>();
        boolean isLast = false;
        while (!isLast && !atBlockEnd()) {
            isLast = tokens.at("return") || tokens.at("break");
            statement(body);
            tokens.skip(";");
        }
        tokens.ascend();
        return body;
    }

    private boolean atBlockEnd() {
        return BLOCK_ENDS.contains(tokens.current().symbol());
    }

    private void statement(List<Statement> body) {
        int line = tokens.current().line();
        if (tokens.skip("local")) {
            local(body);
            return;
        }
        body.add(
                switch (tokens.current().symbol()) {
                    case "do" -> doBlock(line);
                    case "if" -> conditional(line);
                    case "while" -> whileLoop(line);
                    case "repeat" -> repeatLoop(line);
                    case "for" -> forLoop(line);
                    case "function" -> namedFunction(line);
                    case "return" -> returnStatement();
                    case "break" -> breakStatement();
                    default -> callOrAssignment();
                });
    }

    private void local(List<Statement> body) {
        if (tokens.skip("function")) {
            Variable variable = scope.declare(tokens.name());
            Expression function = function(tokens, scope, false, tokens.current().line());
            body.add(new Statement.Declaration(List.of(variable), List.of()));
            body.add(assign(new Expression.Local(variable), function, tokens.lastLine()));
            return;
        }
        List<String> names = names();
        List<Expression> values = tokens.skip("=") ? expressions.list() : List.of();
        body.add(new Statement.Declaration(declare(names), values));
    }

    private List<String> names() {
        var names = new ArrayList<String>();
        do {
            names.add(tokens.name());
        } while (tokens.skip(","));
        return names;
    }

    private List<Variable> declare(List<String> names) {
        return names.stream().map(scope::declare).toList();
    }

    private Statement doBlock(int line) {
        tokens.take();
        List<Statement> body = block();
        tokens.expectClosing("end", "do", line);
        return new Statement.Block(body);
    }

    private Statement conditional(int line) {
        var branches = new ArrayList<Statement.Branch>();
        do {
            tokens.take();
            Expression condition = expressions.one();
            tokens.expect("then");
            branches.add(new Statement.Branch(condition, block()));
        } while (tokens.at("elseif"));
        List<Statement> otherwise = tokens.skip("else") ? block() : List.of();
        tokens.expectClosing("end", "if", line);
        return new Statement.If(branches, otherwise);
    }

    private Statement whileLoop(int line) {
        tokens.take();
        Expression condition = expressions.one();
        tokens.expect("do");
        return new Statement.While(condition, loopBody("while", line));
    }

    private List<Statement> loopBody(String keyword, int line) {
        scope.openLoops++;
        List<Statement> body = block();
        scope.openLoops--;
        tokens.expectClosing("end", keyword, line);
        return body;
    }

    /** The condition sees the body's variables. */
    private Statement repeatLoop(int line) {
        tokens.take();
        int begun = scope.beginBlock();
        scope.openLoops++;
        List<Statement> body = statements();
        scope.openLoops--;
        tokens.expectClosing("until", "repeat", line);
        Expression condition = expressions.one();
        scope.endBlock(begun);
        return new Statement.Repeat(body, condition);
    }

    private Statement forLoop(int line) {
        tokens.take();
        int begun = scope.beginBlock();
        List<String> names = names();
        Statement loop =
                names.size() == 1 && !tokens.at("in")
                        ? countingLoop(names.get(0), line)
                        : iteratingLoop(names, line);
        scope.endBlock(begun);
        return loop;
    }

    private Statement countingLoop(String name, int line) {
        if (!tokens.skip("=")) {
            throw tokens.error("'=' or 'in' expected");
        }
        Expression start = expressions.one();
        tokens.expect(",");
        Expression limit = expressions.one();
        Expression step = tokens.skip(",") ? expressions.one() : new Expression.Constant(1.0);
        tokens.expect("do");
        int doLine = tokens.lastLine();
        return new Statement.NumericFor(
                scope.declare(name), List.of(start, limit, step), loopBody("for", line), doLine);
    }

    private Statement iteratingLoop(List<String> names, int line) {
        tokens.expect("in");
        int valuesLine = tokens.current().line();
        List<Expression> values = expressions.list();
        tokens.expect("do");
        return new Statement.GenericFor(declare(names), values, loopBody("for", line), valuesLine);
    }

    private Statement namedFunction(int line) {
        tokens.take();
        Expression target = scope.resolve(tokens.name());
        boolean isMethod = false;
        while (!isMethod && (tokens.at(".") || tokens.at(":"))) {
            isMethod = tokens.at(":");
            target = expressions.field(target);
        }
        return assign(target, function(tokens, scope, isMethod, line), line);
    }

    private static Statement assign(Expression target, Expression value, int line) {
        return new Statement.Assignment(List.of(target), List.of(value), line);
    }

    private Statement returnStatement() {
        tokens.take();
        return new Statement.Return(
                atBlockEnd() || tokens.at(";") ? List.of() : expressions.list());
    }

    private Statement breakStatement() {
        tokens.take();
        if (scope.openLoops == 0) {
            throw tokens.error("no loop to break");
        }
        return new Statement.Break();
    }

    private Statement callOrAssignment() {
        Expression first = expressions.suffixed();
        if (first instanceof Expression.Call call) {
            return new Statement.Invocation(call);
        }
        var targets = new ArrayList<>(List.of(assignable(first)));
        while (tokens.skip(",")) {
            targets.add(assignable(expressions.suffixed()));
        }
        tokens.expect("=");
        List<Expression> values = expressions.list();
        return new Statement.Assignment(targets, values, tokens.lastLine());
    }

    private Expression assignable(Expression target) {
        if (target instanceof Expression.Call || target instanceof Expression.Group) {
            throw tokens.error("syntax error");
        }
        return target;
    }
}
