package dev.aeloop.lua.library;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Buffer;
import dev.aeloop.lua.Builtin;
import dev.aeloop.lua.Closure;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** The {@code string} table. */
public final class StringLibrary {
    private StringLibrary() {}

    /** Makes the table, and makes its functions the methods of the state's strings. */
    public static Table create(Lua lua) {
        Builtin gmatch = PatternFunctions::gmatch;
        Table library =
                new Table(lua)
                        .define("byte", StringLibrary::bytes)
                        .define("char", StringLibrary::characters)
                        .define("dump", StringLibrary::dump)
                        .define("find", PatternFunctions::find)
                        .define("format", StringFormat::format)
                        .define("gfind", gmatch)
                        .define("gmatch", gmatch)
                        .define("gsub", PatternFunctions::gsub)
                        .define("len", args -> (double) args.string(1).length())
                        .define("lower", args -> map(args, Ascii::toLower))
                        .define("match", PatternFunctions::match)
                        .define("rep", StringLibrary::repeat)
                        .define("reverse", StringLibrary::reverse)
                        .define("sub", StringLibrary::substring)
                        .define("upper", args -> map(args, Ascii::toUpper));
        lua.stringMetatable().set("__index", library);
        return library;
    }

    /** Returns the offset before a position, which counts from 1 or back from -1. */
    static int offsetBefore(String text, long position) {
        return (int)
                Math.min(
                        Math.max(position < 0 ? text.length() + position : position - 1, 0),
                        text.length());
    }

    private static int offsetAfter(String text, long position) {
        return (int)
                Math.min(
                        Math.max(position < 0 ? text.length() + position + 1 : position, 0),
                        text.length());
    }

    private static Object substring(Args args) {
        String text = args.string(1);
        int start = offsetBefore(text, args.integer(2));
        int end = offsetAfter(text, args.integer(3, -1));
        if (start >= end) {
            return "";
        }
        args.lua().allocateString(end - start);
        return text.substring(start, end);
    }

    private static Object bytes(Args args) {
        String text = args.string(1);
        long first = args.integer(2, 1);
        int start = offsetBefore(text, first);
        int count = Math.max(offsetAfter(text, args.integer(3, first)) - start, 0);
        if (count + args.count() > Lua.MAX_RESULTS) {
            throw args.error("stack overflow (string slice too long)");
        }
        args.lua().spend(count);
        var codes = new Object[count];
        Arrays.setAll(codes, i -> (double) text.charAt(start + i));
        return codes;
    }

    private static Object characters(Args args) {
        var text = new Buffer(args.lua());
        for (int i = 1; i <= args.count(); i++) {
            int code = (int) args.integer(i);
            if (code < 0 || code > 0xff) {
                throw args.bad(i, "invalid value");
            }
            text.appendByte(code);
        }
        return text.toString();
    }

    /** Nothing here loads byte code, so a dump is only the signature that makes loading fail. */
    private static Object dump(Args args) {
        if (args.function(1) instanceof Closure) {
            return "\033Lua";
        }
        throw args.error("unable to dump given function");
    }

    private static Object map(Args args, IntUnaryOperator mapping) {
        String text = args.string(1);
        args.lua().allocateString(text.length());
        var mapped = new byte[text.length()];
        for (int i = 0; i < mapped.length; i++) {
            mapped[i] = (byte) mapping.applyAsInt(text.charAt(i));
        }
        return new String(mapped, ISO_8859_1);
    }

    private static Object repeat(Args args) {
        String text = args.string(1);
        int count = Math.max((int) args.integer(2), 0);
        args.lua().allocateString((long) text.length() * count);
        return text.repeat(count);
    }

    private static Object reverse(Args args) {
        String text = args.string(1);
        args.lua().allocateString(text.length());
        return new StringBuilder(text).reverse().toString();
    }
}
