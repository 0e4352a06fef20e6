package dev.aeloop.lua.code;

import dev.aeloop.lua.syntax.Expression;
import org.jspecify.annotations.Nullable;

/** What the source calls a value, such as "global 'x'", for error messages. */
public record Name(String kind, String text) {
    static @Nullable Name of(Expression expression) {
        if (expression instanceof Expression.Local local) {
            return new Name("local", local.variable().name());
        }
        if (expression instanceof Expression.Upvalue upvalue) {
            return new Name("upvalue", upvalue.name());
        }
        if (expression instanceof Expression.Global global) {
            return new Name("global", global.name());
        }
        if (expression instanceof Expression.Index index) {
            return index.key() instanceof Expression.Constant constant
                            && constant.value() instanceof String key
                    ? new Name("field", key)
                    : new Name("field", "?");
        }
        return expression instanceof Expression.Group group ? of(group.inner()) : null;
    }

    public boolean isMethod() {
        return kind.equals("method");
    }

    @Override
    public String toString() {
        return kind + " '" + text + "'";
    }
}
