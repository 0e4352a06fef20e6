package dev.aeloop.lua;

import dev.aeloop.lua.code.Name;
import dev.aeloop.lua.number.Numbers;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The frame of a builtin's call: its arguments, numbered from 1, and Lua's standard errors for bad
 * ones.
 */
public final class Args extends Frame {
    final @Nullable Object[] values;

    /**
     * The bytes that the builtin has allocated. They count as reachable, since Java's local
     * variables may be holding them.
     */
    long heldBytes;

    private final Lua lua;

    Args(Lua lua, @Nullable Object[] values) {
        super(lua.top);
        this.lua = lua;
        this.values = values;
    }

    public Lua lua() {
        return lua;
    }

    public int count() {
        return values.length;
    }

    /** Returns an argument, or nil past the last. */
    public @Nullable Object get(int number) {
        return number <= values.length ? values[number - 1] : null;
    }

    /** Returns the arguments from {@code number} on. */
    public @Nullable Object[] from(int number) {
        return Arrays.copyOfRange(values, Math.min(number - 1, values.length), values.length);
    }

    /** Returns an argument that may be nil, but not missing. */
    public @Nullable Object any(int number) {
        if (number > values.length) {
            throw bad(number, "value expected");
        }
        return get(number);
    }

    /** Returns a number or a numeric string as a number, and throws for anything else. */
    public double number(int number) {
        return expect(lua.toNumber(get(number)), number, "number");
    }

    /** Returns an argument as an integer, truncated by {@link Numbers#truncate}. */
    public long integer(int number) {
        return Numbers.truncate(number(number));
    }

    public long integer(int number, long ifNil) {
        return get(number) == null ? ifNil : integer(number);
    }

    /** Returns a string or a number as a string, and throws for anything else. */
    public String string(int number) {
        return expect(Values.toText(get(number)), number, "string");
    }

    public String string(int number, String ifNil) {
        return get(number) == null ? ifNil : string(number);
    }

    /** Returns an argument that must be a table. */
    public Table table(int number) {
        return expect(get(number) instanceof Table table ? table : null, number, "table");
    }

    /** Returns an argument that must be a {@link Closure} or a {@link Builtin}. */
    public Object function(int number) {
        return expect(Values.isFunction(get(number)) ? get(number) : null, number, "function");
    }

    private <T> T expect(@Nullable T value, int number, String type) {
        if (value == null) {
            String found = number > values.length ? "no value" : Values.typeOf(get(number));
            throw bad(number, type + " expected, got " + found);
        }
        return value;
    }

    /**
     * Runs a step, after which its allocations count against the memory limit only if the script
     * can still reach them.
     */
    public @Nullable Object withoutHolding(Supplier<@Nullable Object> step) {
        long before = heldBytes;
        Object result = step.get();
        heldBytes = before;
        return result;
    }

    /** Makes the error for a bad argument. The function's name is the one that its caller used. */
    public LuaError bad(int number, String problem) {
        Name name = caller instanceof LuaFrame calling ? calling.current().callee() : null;
        String function = name == null ? "?" : name.text();
        int shown = name != null && name.isMethod() ? number - 1 : number;
        if (shown == 0 && number == 1) {
            return error("calling '" + function + "' on bad self (" + problem + ")");
        }
        return error("bad argument #" + shown + " to '" + function + "' (" + problem + ")");
    }

    /** Makes an error that names the caller's line. */
    public LuaError error(String message) {
        return new LuaError(where(1) + message);
    }

    /**
     * Returns the {@code source:line: } prefix for a stack level, where 1 is the caller. It is
     * empty unless Lua code runs at that level.
     */
    public String where(long level) {
        return frameAt(level) instanceof LuaFrame found ? found.position().prefix() : "";
    }

    /** Returns the Lua function at a level, or null if a builtin is there. */
    public @Nullable Closure closureAt(long level) {
        Frame frame = frameAt(level);
        if (frame == null) {
            throw level < depthInLevels()
                    ? error("no function environment for tail call at level " + level)
                    : bad(1, "invalid level");
        }
        return frame instanceof LuaFrame found ? found.closure : null;
    }

    private long depthInLevels() {
        long levels = 0;
        for (Frame frame = this; frame != null; frame = frame.caller) {
            levels += frame.levels();
        }
        return levels;
    }

    private @Nullable Frame frameAt(long level) {
        Frame frame = this;
        long left = level;
        while (left > 0 && frame != null) {
            left -= frame.levels();
            frame = frame.caller;
        }
        return left == 0 ? frame : null;
    }
}
