package dev.aeloop.lua;

import org.jspecify.annotations.Nullable;

/** A Lua coroutine: a stack of frames that can be suspended and resumed. */
public final class Coroutine {
    /** What a builtin returns, in place of a result, to suspend the running coroutine. */
    static final class Yield {
        final @Nullable Object[] values;

        Yield(@Nullable Object[] values) {
            this.values = values;
        }
    }

    final Closure body;
    @Nullable LuaFrame top;
    @Nullable Coroutine resumer;
    @Nullable Frame resumersTop;

    private final Lua lua;
    private boolean dead;

    /** How deep Java's calls were when it was resumed; 0 while it is suspended. */
    private int nesting;

    public Coroutine(Lua lua, Closure body) {
        this.lua = lua;
        this.body = body;
        lua.allocate(MemoryEstimator.OBJECT_BYTES);
    }

    /** Returns what {@code coroutine.status} does: running, normal, suspended or dead. */
    public String status() {
        if (nesting > 0) {
            return lua.running == this ? "running" : "normal";
        }
        return dead ? "dead" : "suspended";
    }

    /**
     * Resumes the coroutine. Returns true and what it yields or returns, or false and the error.
     */
    public @Nullable Object[] resume(@Nullable Object[] arguments) {
        if (nesting > 0 || dead) {
            return Values.of(false, "cannot resume " + status() + " coroutine");
        }
        if (lua.nesting + 1 >= Lua.MAX_NESTING) {
            return Values.of(false, "C stack overflow");
        }
        resumer = lua.running;
        resumersTop = lua.top;
        nesting = ++lua.nesting;
        lua.running = this;
        dead = true;
        try {
            return Values.prepend(true, proceed(arguments));
        } catch (LuaError error) {
            return Values.of(false, lua.caught(error));
        } finally {
            lua.running = resumer;
            lua.top = resumersTop;
            lua.nesting = nesting - 1;
            nesting = 0;
            resumer = null;
            resumersTop = null;
        }
    }

    private @Nullable Object[] proceed(@Nullable Object[] arguments) {
        LuaFrame frame = top;
        top = null;
        lua.top = frame;
        if (frame == null) {
            frame = lua.interpreter.enterFromJava(body, arguments);
        } else {
            frame.receive(arguments);
        }
        Object result = lua.interpreter.run(frame);
        if (result instanceof Yield yielded) {
            dead = false;
            top = (LuaFrame) lua.top;
            return yielded.values;
        }
        return Values.all(result);
    }

    /**
     * Returns the value by which {@code coroutine.yield} suspends the running coroutine. Java
     * frames cannot be suspended, so yielding across one is an error.
     */
    public static Object yieldFrom(Args args) {
        Lua lua = args.lua();
        if (lua.running == null || lua.running.nesting != lua.nesting) {
            throw new LuaError("attempt to yield across metamethod/C-call boundary");
        }
        return new Yield(args.values);
    }
}
