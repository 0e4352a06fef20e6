package dev.aeloop.lua.code;

import dev.aeloop.lua.syntax.Expression;
import org.jspecify.annotations.Nullable;

/** What the source calls a value, such as "global 'x'", for error messages. */
public record Name(String kind, String text) {
    static @Nullable Name of(Expression expression) {
        return switch (expression) {
            case Expression.Local local -> new Name("local", local.variable().name());
            case Expression.Upvalue upvalue -> new Name("upvalue", upvalue.name());
            case Expression.Global global -> new Name("global", global.name());
            case Expression.Index(_, Expression.Constant(String key), _) -> new Name("field", key);
            case Expression.Index unused -> new Name("field", "?");
            case Expression.Group group -> of(group.inner());
            default -> null;
        };
    }

    public boolean isMethod() {
        return kind.equals("method");
    }

    @Override
    public String toString() {
        return kind + " '" + text + "'";
    }
}
