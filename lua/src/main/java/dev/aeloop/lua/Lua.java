package dev.aeloop.lua;

import dev.aeloop.lua.code.Compiler;
import dev.aeloop.lua.syntax.Parser;
import dev.aeloop.lua.syntax.SyntaxException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A Lua state: its globals, its stack, and its limits. It starts with no library, belongs to one
 * thread, and shares nothing with another state.
 */
public final class Lua {
    /** The most values that a builtin may return. */
    public static final int MAX_RESULTS = 8_000;

    static final int MAX_FRAMES = 20_000;

    /** The limit on calls from Java back into Lua, which take room on the thread's own stack. */
    static final int MAX_NESTING = 200;

    private static final int MAX_STRING_BYTES = 1 << 30;
    private static final int STEPS_PER_WATCH = 1_000;
    private static final int BYTES_PER_STEP = 64;
    private static final int NAME_LENGTH_AT_COMPILE_TIME = 79;

    // What compiling takes at most: copies of the text, and a tree and instructions for the tokens.
    private static final int SOURCE_COPIES = 4;
    private static final int BYTES_PER_TOKEN = 160;

    final Operators operators = new Operators(this);
    final Interpreter interpreter = new Interpreter(this, operators);
    @Nullable Frame top;
    @Nullable Coroutine running;
    int nesting;

    private long maxBytes = Long.MAX_VALUE;
    private long bytesUntilEstimate = maxBytes / 4;
    private long stepsUntilWatch = STEPS_PER_WATCH;
    private Runnable watchdog = () -> {};
    private final Set<Object> kept = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Table stringMetatable = new Table(this);
    private final Table globals = new Table(this);

    public Table globals() {
        return globals;
    }

    /**
     * Counts everything reachable from a value against the memory limit, even if only Java code
     * holds the value.
     */
    public void keep(Object value) {
        kept.add(value);
    }

    /** Undoes {@link #keep}. */
    public void forget(Object value) {
        kept.remove(value);
    }

    /** Returns the metatable that all strings share. */
    public Table stringMetatable() {
        return stringMetatable;
    }

    /** Returns the running coroutine, or null outside any coroutine. */
    public @Nullable Coroutine runningCoroutine() {
        return running;
    }

    /**
     * Limits the memory that scripts can reach. They may exceed it by a quarter before that is
     * noticed.
     */
    public void setMaxBytes(long maxBytes) {
        this.maxBytes = maxBytes;
        bytesUntilEstimate = Math.min(bytesUntilEstimate, maxBytes / 4);
    }

    /**
     * Sets a callback that runs about every 1,000 steps of a script. It may end the script with a
     * {@linkplain LuaError#fatal fatal error}.
     */
    public void setWatchdog(Runnable watchdog) {
        this.watchdog = watchdog;
    }

    /** Compiles a chunk. See {@link Position} for the forms of its name. */
    public Closure compile(String chunk, String name) {
        // Like a builtin, the compiler holds what it allocates until it is done.
        var compiling = new Args(this, Values.NONE);
        top = compiling;
        try {
            allocate(MemoryEstimator.OBJECT_BYTES + (long) chunk.length() * SOURCE_COPIES);
            var tree = Parser.chunk(chunk, () -> allocate(BYTES_PER_TOKEN));
            return new Closure(Compiler.compile(name, tree), new Cell[0], globals);
        } catch (SyntaxException e) {
            throw new LuaError(
                    Position.describe(name, NAME_LENGTH_AT_COMPILE_TIME) + ":" + e.getMessage());
        } finally {
            top = compiling.caller;
        }
    }

    /** Calls a function from outside any script. Whatever it throws, the state stays usable. */
    public @Nullable Object run(Object function, @Nullable Object... arguments) {
        try {
            return call(function, arguments);
        } catch (LuaError error) {
            throw error.at(position());
        } catch (OutOfMemoryError e) {
            top = null;
            throw LuaError.outOfMemory();
        } catch (StackOverflowError e) {
            throw LuaError.fatal("stack overflow").at(position());
        } finally {
            top = null;
            nesting = 0;
        }
    }

    /** Calls a value from a builtin. The result is one value, or an array of them. */
    public @Nullable Object call(@Nullable Object function, @Nullable Object... arguments) {
        if (++nesting >= MAX_NESTING) {
            throw error("C stack overflow");
        }
        Object result = interpreter.callFromJava(function, arguments);
        nesting--;
        return result;
    }

    /**
     * Runs an action as {@code pcall} does: returns true and the results, or false and the error.
     */
    public @Nullable Object[] attempt(Supplier<@Nullable Object> action) {
        Frame outerTop = top;
        int outerNesting = nesting;
        try {
            return Values.prepend(true, Values.all(action.get()));
        } catch (LuaError error) {
            Object value = caught(error);
            top = outerTop;
            nesting = outerNesting;
            return Values.of(false, value);
        }
    }

    /** Returns the value that a script gets for a caught error. Rethrows a fatal error. */
    @Nullable Object caught(LuaError error) {
        if (error.isFatal()) {
            throw error;
        }
        // A message may quote a string of any length.
        return error.value() instanceof String message ? counted(message) : error.value();
    }

    /** Evaluates {@code container[key]}, with metamethods. */
    public @Nullable Object index(@Nullable Object container, @Nullable Object key) {
        return operators.index(container, key);
    }

    /** Evaluates {@code left < right}, with metamethods. */
    public boolean isLess(@Nullable Object left, @Nullable Object right) {
        return operators.isLess(left, right);
    }

    public @Nullable Table metatableOf(@Nullable Object value) {
        if (value instanceof Table table) {
            return table.metatable();
        }
        return value instanceof String ? stringMetatable : null;
    }

    /** Returns a value's metamethod for an event such as {@code __index}, or null. */
    public @Nullable Object metamethod(@Nullable Object value, String event) {
        Table metatable = metatableOf(value);
        return metatable == null ? null : metatable.get(event);
    }

    /**
     * Counts steps of work. A builtin that can run for long must call it, so that the watchdog
     * runs.
     */
    public void spend(long steps) {
        stepsUntilWatch -= steps;
        if (stepsUntilWatch < 0) {
            stepsUntilWatch = STEPS_PER_WATCH;
            watchdog.run();
        }
    }

    /** Counts the work of reading all of a value, which for a string grows with its length. */
    public void spendOn(@Nullable Object value) {
        if (value instanceof String text && text.length() >= BYTES_PER_STEP) {
            spend(text.length() / BYTES_PER_STEP);
        }
    }

    /** Converts as {@link Values#toNumber} does, and counts the work. */
    public @Nullable Double toNumber(@Nullable Object value) {
        spendOn(value);
        return Values.toNumber(value);
    }

    /** Counts memory that is about to be taken, and ends the script if it is over the limit. */
    public void allocate(long bytes) {
        if (top instanceof Args builtin) {
            builtin.heldBytes += bytes;
        }
        bytesUntilEstimate -= bytes;
        if (bytesUntilEstimate < 0) {
            long spare = maxBytes - usedBytes() - (top instanceof Args ? 0 : bytes);
            if (spare < 0) {
                throw LuaError.outOfMemory();
            }
            bytesUntilEstimate = Math.max(spare, maxBytes / 4);
        }
        spend(bytes / BYTES_PER_STEP);
    }

    /** Subtracts the memory of something that is known to be garbage. */
    void release(long bytes) {
        bytesUntilEstimate += bytes;
    }

    /** Counts the memory of a string of this length, as {@link #allocate} does. */
    public void allocateString(long length) {
        checkStringLength(length);
        allocate(MemoryEstimator.OBJECT_BYTES + length);
    }

    /** Counts a string that has just been made, and returns it. */
    public String counted(String made) {
        allocateString(made.length());
        return made;
    }

    void checkStringLength(long length) {
        if (length > MAX_STRING_BYTES) {
            throw LuaError.outOfMemory();
        }
    }

    /** Estimates the memory that scripts can reach, in time that grows with it. */
    public long usedBytes() {
        return MemoryEstimator.bytesReachableFrom(
                globals, kept.toArray(), stringMetatable, top, running);
    }

    /** Creates an error, prefixed with the current line unless a builtin is running. */
    LuaError error(String message) {
        return new LuaError(
                top instanceof LuaFrame frame ? frame.position().prefix() + message : message);
    }

    private @Nullable Position position() {
        for (Frame frame = top; frame != null; frame = frame.caller) {
            if (frame instanceof LuaFrame found) {
                return found.position();
            }
        }
        return null;
    }
}
