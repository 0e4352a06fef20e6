package dev.aeloop.lua;

import org.jspecify.annotations.Nullable;

/** A raised Lua error. Builtins throw it, and leave catching it to {@link Lua#attempt}. */
public final class LuaError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient @Nullable Object value;
    private final boolean fatal;
    private transient @Nullable Position position;

    /** Creates an error that a script can catch, with any Lua value. */
    public LuaError(@Nullable Object value) {
        this(value, false);
    }

    private LuaError(@Nullable Object value, boolean fatal) {
        super(Values.toText(value), null, false, false);
        this.value = value;
        this.fatal = fatal;
    }

    /** Makes an error that ends the script, whatever {@code pcall}s and coroutines are open. */
    public static LuaError fatal(Object value) {
        return new LuaError(value, true);
    }

    static LuaError outOfMemory() {
        return fatal("not enough memory");
    }

    public @Nullable Object value() {
        return value;
    }

    boolean isFatal() {
        return fatal;
    }

    /**
     * Returns where the error was raised. This is set only once it has propagated out of {@link
     * Lua#run}.
     */
    public @Nullable Position position() {
        return position;
    }

    LuaError at(@Nullable Position position) {
        this.position = position;
        return this;
    }
}
