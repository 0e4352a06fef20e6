package dev.aeloop.lua.syntax;

import org.jspecify.annotations.Nullable;

/** The parser's cursor over the tokens, and its syntax errors. */
final class Tokens {
    private static final int MAX_NESTING = 200;

    private final Lexer lexer;
    private final Runnable onToken;
    private Token current;
    private @Nullable Token following;
    private int lastLine = 1;
    private int nesting;

    Tokens(String source, Runnable onToken) {
        this.onToken = onToken;
        onToken.run();
        lexer = new Lexer(source);
        current = lexer.next();
    }

    Token current() {
        return current;
    }

    Token following() {
        if (following == null) {
            following = lexer.next();
        }
        return following;
    }

    /** Returns the line of the last token taken. */
    int lastLine() {
        return lastLine;
    }

    Token take() {
        onToken.run();
        Token taken = current;
        lastLine = taken.line();
        current = following();
        following = null;
        return taken;
    }

    boolean at(String symbol) {
        return current.symbol().equals(symbol);
    }

    boolean skip(String symbol) {
        if (!at(symbol)) {
            return false;
        }
        take();
        return true;
    }

    void expect(String symbol) {
        if (!skip(symbol)) {
            throw error("'" + symbol + "' expected");
        }
    }

    void expectClosing(String symbol, String opening, int openingLine) {
        if (!at(symbol) && openingLine != current.line()) {
            throw error(
                    "'%s' expected (to close '%s' at line %s)"
                            .formatted(symbol, opening, openingLine));
        }
        expect(symbol);
    }

    String name() {
        if (current.kind() != Token.Kind.NAME) {
            throw error("'<name>' expected");
        }
        return take().text();
    }

    /** Counts a level of the parser's recursion, which bounds the compiler's too. */
    void descend() {
        if (++nesting >= MAX_NESTING) {
            throw new SyntaxException(current.line(), "chunk has too many syntax levels");
        }
    }

    void ascend() {
        nesting--;
    }

    SyntaxException error(String problem) {
        // Lua quotes every token but a zero byte.
        String near = at("char(0)") ? "" : " near '" + current.text() + "'";
        return new SyntaxException(current.line(), problem + near);
    }
}
