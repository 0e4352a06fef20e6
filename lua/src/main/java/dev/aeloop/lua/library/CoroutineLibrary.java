package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Bound;
import dev.aeloop.lua.Builtin;
import dev.aeloop.lua.Closure;
import dev.aeloop.lua.Coroutine;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.LuaError;
import dev.aeloop.lua.Table;
import dev.aeloop.lua.Values;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The {@code coroutine} table. */
public final class CoroutineLibrary {
    private CoroutineLibrary() {}

    public static Table create(Lua lua) {
        return new Table(lua)
                .define("create", CoroutineLibrary::newCoroutine)
                .define("resume", args -> coroutine(args).resume(args.from(2)))
                .define("running", unused -> lua.runningCoroutine())
                .define("status", args -> coroutine(args).status())
                .define("wrap", CoroutineLibrary::wrap)
                .define("yield", Coroutine::yieldFrom);
    }

    private static Coroutine newCoroutine(Args args) {
        if (args.get(1) instanceof Closure body) {
            return new Coroutine(args.lua(), body);
        }
        throw args.bad(1, "Lua function expected");
    }

    private static Coroutine coroutine(Args args) {
        if (args.get(1) instanceof Coroutine coroutine) {
            return coroutine;
        }
        throw args.bad(1, "coroutine expected");
    }

    private static Builtin wrap(Args args) {
        Coroutine coroutine = newCoroutine(args);
        return new Bound(
                args.lua(),
                coroutine,
                call -> resultsOrError(call, coroutine.resume(call.from(1))));
    }

    private static Object resultsOrError(Args args, @Nullable Object[] outcome) {
        if (Values.isTrue(outcome[0])) {
            return Arrays.copyOfRange(outcome, 1, outcome.length);
        }
        String text = Values.toText(outcome[1]);
        throw text == null ? new LuaError(outcome[1]) : args.error(text);
    }
}
