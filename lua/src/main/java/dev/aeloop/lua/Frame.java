package dev.aeloop.lua;

import org.jspecify.annotations.Nullable;

/** A call in progress. Frames are on the heap, so that a coroutine needs no thread. */
public abstract sealed class Frame permits Args, LuaFrame {
    final @Nullable Frame caller;
    final int depth;

    Frame(@Nullable Frame caller) {
        this.caller = caller;
        depth = caller == null ? 1 : caller.depth + 1;
    }

    /**
     * Returns the stack levels that this frame stands for: itself, and those that its tail calls
     * replaced.
     */
    int levels() {
        return this instanceof LuaFrame found ? found.tailCalls + 1 : 1;
    }
}
