package dev.aeloop.server.features.scripting;

import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import dev.aeloop.lua.Values;
import dev.aeloop.server.base.resp.ReplyParser;
import org.jspecify.annotations.Nullable;

/** Converts the reply to a script's command to a Lua value. */
final class ReplyToLua {
    private ReplyToLua() {}

    /** Converts the parser's next reply, which has to be complete. */
    static @Nullable Object convert(Lua lua, ReplyParser reply) {
        if (!reply.next()) {
            throw new IllegalStateException("A command left its reply incomplete");
        }
        return switch (reply.type()) {
            case INTEGER -> (double) reply.integer();
            case BULK -> text(lua, reply);
            case NULL_BULK -> false;
            case ARRAY -> array(lua, reply);
            case STATUS -> tagged(lua, "ok", text(lua, reply));
            case ERROR -> ErrorTables.counted(lua, text(lua, reply));
            case DOUBLE -> tagged(lua, "double", Values.toNumber(text(lua, reply)));
            case MAP -> tagged(lua, "map", entries(lua, reply, /* hasValues= */ true));
            case SET -> tagged(lua, "set", entries(lua, reply, /* hasValues= */ false));
            case VERBATIM -> tagged(lua, "verbatim_string", verbatim(lua, reply));
            case NULL -> null;
            case OTHER ->
                    throw new IllegalStateException("No command replies with " + reply.line());
        };
    }

    private static String text(Lua lua, ReplyParser reply) {
        lua.allocateString(reply.textLength());
        return reply.text();
    }

    private static Object array(Lua lua, ReplyParser reply) {
        int count = reply.length();
        if (count < 0) {
            return false;
        }
        var table = new Table(lua, count);
        for (int i = 1; i <= count; i++) {
            table.set(i, convert(lua, reply));
        }
        return table;
    }

    private static Table entries(Lua lua, ReplyParser reply, boolean hasValues) {
        var table = new Table(lua);
        for (int left = reply.length(); left > 0; left--) {
            table.set(convert(lua, reply), hasValues ? convert(lua, reply) : true);
        }
        return table;
    }

    private static Table verbatim(Lua lua, ReplyParser reply) {
        String text = text(lua, reply);
        Table table = tagged(lua, "string", text.substring("txt:".length()));
        table.set("format", text.substring(0, "txt".length()));
        return table;
    }

    private static Table tagged(Lua lua, String tag, @Nullable Object value) {
        var table = new Table(lua);
        table.set(tag, value);
        return table;
    }
}
