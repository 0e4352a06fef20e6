package dev.aeloop.lua.syntax;

import org.jspecify.annotations.Nullable;

/** One declaration of a local variable. Variables are compared by identity. */
public final class Variable {
    private final String name;

    /** The variable of the same name that this one hides. */
    final @Nullable Variable hidden;

    boolean captured;
    boolean used;

    Variable(String name, @Nullable Variable hidden) {
        this.name = name;
        this.hidden = hidden;
    }

    public String name() {
        return name;
    }

    /** Tells whether an inner function uses it, so that it may outlive its function's call. */
    public boolean isCaptured() {
        return captured;
    }
}
