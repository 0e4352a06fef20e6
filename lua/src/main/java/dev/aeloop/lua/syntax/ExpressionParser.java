package dev.aeloop.lua.syntax;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses the expressions of one function, by precedence climbing. */
final class ExpressionParser {
    private static final int UNARY = 7;

    private final Tokens tokens;
    private final Scope scope;

    ExpressionParser(Tokens tokens, Scope scope) {
        this.tokens = tokens;
        this.scope = scope;
    }

    List<Expression> list() {
        var list = new ArrayList<Expression>();
        list.add(one());
        while (tokens.skip(",")) {
            list.add(usedHere(list.remove(list.size() - 1)));
            list.add(one());
        }
        return list;
    }

    /**
     * Sets a look-up's line. Lua reports a failed look-up at the line where the parser saw how the
     * value is used.
     */
    private Expression usedHere(Expression value) {
        if (value instanceof Expression.Global global) {
            return new Expression.Global(global.name(), tokens.lastLine());
        }
        if (value instanceof Expression.Index index) {
            return new Expression.Index(index.left(), index.key(), tokens.lastLine());
        }
        return value;
    }

    Expression one() {
        return tighterThan(0);
    }

    private static int precedence(String operator) {
        return switch (operator) {
            case "or" -> 1;
            case "and" -> 2;
            case "<", ">", "<=", ">=", "==", "~=" -> 3;
            case ".." -> 4;
            case "+", "-" -> 5;
            case "*", "/", "%" -> 6;
            case "^" -> UNARY + 1;
            default -> 0;
        };
    }

    private Expression tighterThan(int floor) {
        tokens.descend();
        Expression left = tokens.at("not") || tokens.at("-") || tokens.at("#") ? unary() : simple();
        while (precedence(tokens.current().symbol()) > floor) {
            String operator = tokens.take().text();
            left = usedHere(left);
            left =
                    switch (operator) {
                        case "and", "or" ->
                                new Expression.Logical(operator.equals("and"), run(left, operator));
                        case ".." ->
                                new Expression.Concatenation(
                                        run(left, operator), tokens.lastLine());
                        default -> binary(left, operator);
                    };
        }
        tokens.ascend();
        return left;
    }

    private Expression unary() {
        String operator = tokens.take().text();
        Expression operand = tighterThan(UNARY);
        if (operator.equals("-")
                && operand instanceof Expression.Constant constant
                && constant.value() instanceof Double number) {
            return new Expression.Constant(-number);
        }
        return new Expression.Unary(operator, operand, tokens.lastLine());
    }

    private Expression binary(Expression left, String operator) {
        // Powers group from the right.
        Expression right = tighterThan(operator.equals("^") ? UNARY : precedence(operator));
        return new Expression.Binary(left, operator, right, tokens.lastLine());
    }

    private List<Expression> run(Expression first, String operator) {
        var operands = new ArrayList<>(List.of(first));
        operands.add(tighterThan(precedence(operator)));
        while (tokens.skip(operator)) {
            operands.add(usedHere(operands.remove(operands.size() - 1)));
            operands.add(tighterThan(precedence(operator)));
        }
        return operands;
    }

    private Expression simple() {
        if (tokens.current().kind() == Token.Kind.LITERAL || tokens.at("nil")) {
            return new Expression.Constant(tokens.take().value());
        }
        return switch (tokens.current().symbol()) {
            case "true", "false" -> new Expression.Constant(tokens.take().text().equals("true"));
            case "..." -> varargs();
            case "{" -> constructor();
            case "function" -> {
                tokens.take();
                yield Parser.function(tokens, scope, false, tokens.current().line());
            }
            default -> suffixed();
        };
    }

    private Expression varargs() {
        if (!scope.takesVarargs) {
            throw tokens.error("cannot use '...' outside a vararg function");
        }
        tokens.take();
        scope.usesVarargs = true;
        return new Expression.Varargs();
    }

    /** Parses a name or parentheses, with the indexes and calls that follow. */
    Expression suffixed() {
        Expression left = prefix();
        while (true) {
            if (tokens.at(".")) {
                left = field(left);
            } else if (tokens.at("[")) {
                left = new Expression.Index(left, bracketed(), tokens.lastLine());
            } else if (tokens.skip(":")) {
                String method = tokens.name();
                left = call(usedHere(left), method);
            } else if (tokens.at("(") || tokens.at("{") || atString()) {
                left = call(left, null);
            } else {
                return left;
            }
        }
    }

    private Expression prefix() {
        if (tokens.current().kind() == Token.Kind.NAME) {
            return scope.resolve(tokens.name());
        }
        if (!tokens.at("(")) {
            throw tokens.error("unexpected symbol");
        }
        int line = tokens.take().line();
        Expression inner = one();
        tokens.expectClosing(")", "(", line);
        return new Expression.Group(usedHere(inner));
    }

    /** Parses a dot or a colon, and a name. */
    Expression field(Expression table) {
        tokens.take();
        var key = new Expression.Constant(tokens.name());
        return new Expression.Index(table, key, tokens.lastLine());
    }

    private Expression bracketed() {
        tokens.take();
        Expression key = one();
        tokens.expect("]");
        return key;
    }

    private boolean atString() {
        return tokens.current().value() instanceof String;
    }

    private Expression call(Expression callee, @Nullable String method) {
        int methodLine = tokens.lastLine();
        int line = tokens.current().line();
        if (tokens.at("{") || atString()) {
            return new Expression.Call(callee, method, methodLine, List.of(simple()), line);
        }
        if (!tokens.at("(")) {
            throw tokens.error("function arguments expected");
        }
        if (line != methodLine) {
            throw tokens.error("ambiguous syntax (function call x new statement)");
        }
        tokens.take();
        List<Expression> arguments = tokens.at(")") ? List.of() : list();
        tokens.expectClosing(")", "(", line);
        if (!arguments.isEmpty()) {
            arguments.add(usedHere(arguments.remove(arguments.size() - 1)));
        }
        return new Expression.Call(callee, method, methodLine, arguments, line);
    }

    private Expression constructor() {
        int line = tokens.take().line();
        var fields = new ArrayList<Expression.Field>();
        do {
            if (tokens.at("}")) {
                break;
            }
            useLastItem(fields);
            Expression key = fieldKey();
            if (key != null) {
                tokens.expect("=");
            }
            fields.add(new Expression.Field(key, one(), tokens.lastLine()));
        } while (tokens.skip(",") || tokens.skip(";"));
        tokens.expectClosing("}", "{", line);
        useLastItem(fields);
        return new Expression.Constructor(fields);
    }

    private void useLastItem(List<Expression.Field> fields) {
        if (!fields.isEmpty() && fields.get(fields.size() - 1).key() == null) {
            fields.add(
                    new Expression.Field(
                            null,
                            usedHere(fields.remove(fields.size() - 1).value()),
                            tokens.lastLine()));
        }
    }

    private @Nullable Expression fieldKey() {
        if (tokens.current().kind() == Token.Kind.NAME && tokens.following().symbol().equals("=")) {
            return new Expression.Constant(tokens.name());
        }
        return tokens.at("[") ? bracketed() : null;
    }
}
