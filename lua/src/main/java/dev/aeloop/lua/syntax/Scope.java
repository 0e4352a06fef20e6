package dev.aeloop.lua.syntax;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The names that one function can see, as far as it has been parsed. */
final class Scope {
    private static final int MAX_LOCALS = 200;
    private static final int MAX_UPVALUES = 60;

    final List<Variable> upvalues = new ArrayList<>();
    boolean takesVarargs;
    boolean usesVarargs;
    int openLoops;

    private final @Nullable Scope outer;
    private final Tokens tokens;
    private final int line;
    private final List<Variable> locals = new ArrayList<>();

    /** What each name stands for. Nested functions share it. */
    private final Map<String, Variable> visible;

    Scope(@Nullable Scope outer, Tokens tokens, int line) {
        this.outer = outer;
        this.tokens = tokens;
        this.line = line;
        visible = outer == null ? new HashMap<>() : outer.visible;
    }

    Variable declare(String name) {
        checkRoom(locals, MAX_LOCALS, "local variables");
        locals.add(new Variable(name, visible.get(name)));
        visible.put(name, locals.get(locals.size() - 1));
        return locals.get(locals.size() - 1);
    }

    int beginBlock() {
        return locals.size();
    }

    void endBlock(int begun) {
        while (locals.size() > begun) {
            Variable ended = locals.remove(locals.size() - 1);
            visible.compute(ended.name(), (unusedString, unusedVariable) -> ended.hidden);
        }
    }

    Expression resolve(String name) {
        Variable variable = visible.get(name);
        if (variable == null) {
            return new Expression.Global(name, tokens.lastLine());
        }
        variable.used = true;
        reach(variable);
        int index = upvalues.indexOf(variable);
        return index < 0 ? new Expression.Local(variable) : new Expression.Upvalue(name, index);
    }

    /** Every function between a variable's use and its declaration gets it as an upvalue. */
    private void reach(Variable variable) {
        if (outer != null && !upvalues.contains(variable) && !locals.contains(variable)) {
            outer.reach(variable);
            checkRoom(upvalues, MAX_UPVALUES, "upvalues");
            variable.captured = true;
            upvalues.add(variable);
        }
    }

    private void checkRoom(List<Variable> variables, int limit, String what) {
        if (variables.size() == limit) {
            String function = outer == null ? "main function" : "function at line " + line;
            throw new SyntaxException(
                    tokens.current().line(), function + " has more than " + limit + " " + what);
        }
    }
}
