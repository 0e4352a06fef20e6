package dev.aeloop.lua;

import org.jspecify.annotations.Nullable;

/** A builtin that keeps a value alive, and says so for the sake of the memory limit. */
public final class Bound implements Builtin {
    /** Allows for its body, and for a few small values that were made for it to keep. */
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
