package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Buffer;
import dev.aeloop.lua.Builtin;
import dev.aeloop.lua.Closure;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.LuaError;
import dev.aeloop.lua.Table;
import dev.aeloop.lua.Userdata;
import dev.aeloop.lua.Values;
import dev.aeloop.lua.number.Numbers;
import org.jspecify.annotations.Nullable;

/** The basic functions, without those that print, read files or load byte code. */
public final class BaseLibrary {
    private static final int COLLECTOR_DEFAULT = 200;
    private static final int MAX_HANDLER_CALLS = 200;

    private BaseLibrary() {}

    public static void install(Lua lua) {
        Builtin next = BaseLibrary::next;
        Builtin nextPosition = BaseLibrary::nextPosition;
        var addresses = new ObjectAddresses();
        Table globals = lua.globals();
        globals.set("_G", globals);
        globals.set("_VERSION", "Lua 5.1");
        globals.define("assert", BaseLibrary::check)
                .define("collectgarbage", BaseLibrary::collectGarbage)
                .define("error", BaseLibrary::error)
                .define("gcinfo", unused -> Math.floor(usedKilobytes(lua)))
                .define("getfenv", BaseLibrary::getEnvironment)
                .define("getmetatable", BaseLibrary::getMetatable)
                .define("ipairs", args -> Values.of(nextPosition, args.table(1), 0.0))
                .define("load", BaseLibrary::load)
                .define("loadstring", BaseLibrary::loadString)
                .define("next", next)
                .define("pairs", args -> Values.of(next, args.table(1), null))
                .define("pcall", BaseLibrary::pcall)
                .define("rawequal", args -> Values.rawEquals(compared(args, 1), args.any(2)))
                .define("rawget", args -> args.table(1).get(compared(args, 2)))
                .define("rawset", BaseLibrary::rawSet)
                .define("select", BaseLibrary::select)
                .define("setfenv", BaseLibrary::setEnvironment)
                .define("setmetatable", BaseLibrary::setMetatable)
                .define("tonumber", BaseLibrary::toNumber)
                .define("tostring", args -> toText(args, addresses))
                .define("type", args -> Values.typeOf(args.any(1)))
                .define("unpack", BaseLibrary::unpack)
                .define("xpcall", BaseLibrary::xpcall);
    }

    private static Object check(Args args) {
        if (!Values.isTrue(args.any(1))) {
            throw args.error(args.string(2, "assertion failed!"));
        }
        return args.from(1);
    }

    private static Object error(Args args) {
        int level = (int) args.integer(2, 1);
        String text = level > 0 ? Values.toText(args.get(1)) : null;
        throw new LuaError(
                text == null ? args.get(1) : args.lua().counted(args.where(level) + text));
    }

    public static @Nullable Object[] pcall(Args args) {
        Object function = args.any(1);
        return args.lua().attempt(() -> args.lua().call(function, args.from(2)));
    }

    private static Object xpcall(Args args) {
        Lua lua = args.lua();
        Object handler = args.any(2);
        @Nullable Object[] outcome = lua.attempt(() -> lua.call(args.get(1)));
        if (Values.isTrue(outcome[0])) {
            return outcome;
        }
        // An error in the handler goes to the handler too.
        for (int i = 0; i < MAX_HANDLER_CALLS && Values.isFunction(handler); i++) {
            Object error = outcome[1];
            outcome = lua.attempt(() -> Values.first(lua.call(handler, error)));
            if (Values.isTrue(outcome[0])) {
                return Values.of(false, outcome[1]);
            }
        }
        return Values.of(false, "error in error handling");
    }

    /** The JVM collects when it sees fit, so only the count means anything. */
    private static Object collectGarbage(Args args) {
        String option = args.string(1, "collect");
        return switch (option) {
            case "count" -> usedKilobytes(args.lua());
            case "step" -> true;
            case "collect", "stop", "restart" -> 0.0;
            case "setpause", "setstepmul" -> (double) COLLECTOR_DEFAULT;
            default -> throw args.bad(1, "invalid option '" + option + "'");
        };
    }

    private static double usedKilobytes(Lua lua) {
        long bytes = lua.usedBytes();
        lua.spend(bytes);
        return bytes / 1024.0;
    }

    private static Object getEnvironment(Args args) {
        Closure closure = functionOrLevel(args, args.get(1) == null);
        return closure == null ? args.lua().globals() : closure.environment();
    }

    private static Object setEnvironment(Args args) {
        Table environment = args.table(2);
        Closure closure = functionOrLevel(args, false);
        if (closure == null) {
            throw args.error("'setfenv' cannot change environment of given object");
        }
        closure.setEnvironment(environment);
        return closure;
    }

    private static @Nullable Closure functionOrLevel(Args args, boolean meansCaller) {
        if (Values.isFunction(args.get(1))) {
            return args.get(1) instanceof Closure closure ? closure : null;
        }
        int level = meansCaller ? 1 : (int) args.integer(1);
        if (level < 0) {
            throw args.bad(1, "level must be non-negative");
        }
        return args.closureAt(level);
    }

    private static @Nullable Object getMetatable(Args args) {
        Object shown = args.lua().metamethod(args.any(1), "__metatable");
        return shown != null ? shown : args.lua().metatableOf(args.get(1));
    }

    private static Object setMetatable(Args args) {
        Table table = args.table(1);
        if (args.count() < 2 || !(args.get(2) == null || args.get(2) instanceof Table)) {
            throw args.bad(2, "nil or table expected");
        }
        if (args.lua().metamethod(table, "__metatable") != null) {
            throw args.error("cannot change a protected metatable");
        }
        table.setMetatable((Table) args.get(2));
        return table;
    }

    private static @Nullable Object compared(Args args, int number) {
        args.lua().spendOn(args.any(number));
        return args.get(number);
    }

    private static Object rawSet(Args args) {
        Table table = args.table(1);
        table.set(compared(args, 2), args.any(3));
        return table;
    }

    private static @Nullable Object next(Args args) {
        Table table = args.table(1);
        Object key = args.get(2);
        args.lua().spendOn(key);
        int last = key == null ? -1 : table.slotOf(key);
        if (key != null && last < 0) {
            throw new LuaError("invalid key to 'next'");
        }
        int slot = table.nextSlot(last + 1);
        return slot < 0 ? null : Values.of(table.keyAt(slot), table.valueAt(slot));
    }

    private static Object nextPosition(Args args) {
        int position = (int) args.integer(2) + 1;
        Object value = args.table(1).get(position);
        return value == null ? Values.NONE : Values.of((double) position, value);
    }

    private static Object select(Args args) {
        if (args.get(1) instanceof String text && text.startsWith("#")) {
            return args.count() - 1.0;
        }
        int index = (int) args.integer(1);
        int first = index < 0 ? args.count() + index : Math.min(index, args.count());
        if (first < 1) {
            throw args.bad(1, "index out of range");
        }
        return args.from(first + 1);
    }

    private static Object unpack(Args args) {
        Table table = args.table(1);
        int first = (int) args.integer(2, 1);
        int last = args.get(3) == null ? table.length() : (int) args.integer(3);
        long count = Math.max((long) last - first + 1, 0);
        if (count + args.count() > Lua.MAX_RESULTS) {
            throw args.error("too many results to unpack");
        }
        args.lua().spend(count);
        @Nullable Object[] values = new Object[(int) count];
        for (int i = 0; i < count; i++) {
            values[i] = table.get(first + i);
        }
        return values;
    }

    private static Object loadString(Args args) {
        String chunk = args.string(1);
        String name = args.string(2, chunk);
        return loaded(args.lua().attempt(() -> args.lua().compile(chunk, name)));
    }

    private static Object load(Args args) {
        String name = args.string(2, "=(load)");
        Object reader = args.function(1);
        return loaded(args.lua().attempt(() -> args.lua().compile(readAll(args, reader), name)));
    }

    private static String readAll(Args args, Object reader) {
        var chunk = new Buffer(args.lua());
        while (true) {
            Object piece = Values.first(args.lua().call(reader));
            String text = piece == null ? "" : Values.toText(piece);
            if (text == null) {
                throw args.error("reader function must return a string");
            }
            if (text.isEmpty()) {
                return chunk.toString();
            }
            chunk.append(text);
        }
    }

    private static Object loaded(@Nullable Object[] outcome) {
        return Values.isTrue(outcome[0]) ? Values.of(outcome[1]) : Values.of(null, outcome[1]);
    }

    private static @Nullable Object toNumber(Args args) {
        int base = (int) args.integer(2, 10);
        if (base == 10) {
            return args.lua().toNumber(args.any(1));
        }
        String text = args.string(1);
        if (base < Character.MIN_RADIX || base > Character.MAX_RADIX) {
            throw args.bad(2, "base out of range");
        }
        args.lua().spend(text.length());
        return Numbers.parseUnsigned(text, base);
    }

    private static @Nullable Object toText(Args args, ObjectAddresses addresses) {
        Object value = args.any(1);
        Object handler = args.lua().metamethod(value, "__tostring");
        if (handler != null) {
            return Values.first(args.lua().call(handler, value));
        }
        if (value == null) {
            return "nil";
        }
        if (value instanceof String || value instanceof Boolean) {
            return value.toString();
        }
        if (value instanceof Double number) {
            return args.lua().counted(Numbers.print(number));
        }
        if (value instanceof Userdata) {
            return "userdata: (nil)";
        }
        return args.lua().counted(Values.typeOf(value) + ": " + addresses.of(value));
    }
}
