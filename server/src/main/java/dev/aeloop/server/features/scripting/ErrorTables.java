package dev.aeloop.server.features.scripting;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.LuaError;
import dev.aeloop.lua.Table;
import dev.aeloop.lua.Values;
import org.jspecify.annotations.Nullable;

/** Errors as scripts see them: tables with a field {@code err}. */
final class ErrorTables {
    /**
     * Marks an error that came from a command, and so is already counted in the error statistics.
     */
    private static final String COUNTED = "ignore_error_stats_update";

    private ErrorTables() {}

    static Table of(Lua lua, String text) {
        var table = new Table(lua);
        table.set("err", text);
        return table;
    }

    static Table counted(Lua lua, String text) {
        Table table = of(lua, text);
        table.set(COUNTED, true);
        return table;
    }

    static boolean isCounted(@Nullable Object error) {
        return error instanceof Table table && Values.isTrue(table.get(COUNTED));
    }

    /** Creates the error that a function of the {@code redis} table raises. */
    static LuaError raise(Args args, String problem) {
        return new LuaError(of(args.lua(), "ERR " + problem));
    }

    /** Returns the reply for whatever a script has thrown. */
    static String text(@Nullable Object error) {
        if (error instanceof Table table) {
            String text = Values.toText(table.get("err"));
            return text == null ? "ERR unknown error" : upToZero(text);
        }
        String text = error instanceof Boolean ? error.toString() : Values.toText(error);
        return "ERR " + (text == null ? Values.typeOf(error) : upToZero(text));
    }

    /** Drops the line breaks at both ends. */
    static String withoutLineEnds(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && "\r\n".indexOf(text.charAt(start)) >= 0) {
            start++;
        }
        while (start < end && "\r\n".indexOf(text.charAt(end - 1)) >= 0) {
            end--;
        }
        return text.substring(start, end);
    }

    /** Truncates text at its first zero byte, as Redis does in a one-line reply. */
    static String upToZero(String text) {
        int zero = text.indexOf(0);
        return zero < 0 ? text : text.substring(0, zero);
    }
}
