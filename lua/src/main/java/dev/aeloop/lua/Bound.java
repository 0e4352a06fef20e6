package dev.aeloop.lua;

import org.jspecify.annotations.Nullable;

/**
 * A builtin that holds a reference to a value, and exposes it so that the memory limit counts it.
 */
public final class Bound implements Builtin {
    /** An estimate that covers the body, and a few small values that it captures. */
    private static final int BYTES = 4 * MemoryEstimator.OBJECT_BYTES;

    private final Object kept;
    private final Builtin body;

    public Bound(Lua lua, Object kept, Builtin body) {
        lua.allocate(BYTES);
        this.kept = kept;
        this.body = body;
    }

    Object kept() {
        return kept;
    }

    @Override
    public @Nullable Object call(Args args) {
        return body.call(args);
    }
}
