package dev.aeloop.server.features.scripting;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import dev.aeloop.lua.Values;
import dev.aeloop.server.base.resp.RespWriter;
import org.jspecify.annotations.Nullable;

/** Turns the reply to a script's command into a Lua value. */
final class ReplyToLua {
    private final Lua lua;
    private final byte[] bytes;
    private int position;

    ReplyToLua(Lua lua, RespWriter reply) {
        this.lua = lua;
        bytes = reply.bytes();
    }

    @Nullable Object read() {
        byte type = bytes[position++];
        return switch (type) {
            case ':' -> (double) integer();
            case '$' -> bulk();
            case '*' -> array();
            case '+' -> tagged("ok", line());
            case '-' -> ErrorTables.counted(lua, line());
            case ',' -> tagged("double", Values.toNumber(line()));
            case '%' -> tagged("map", entries(/* hasValues= */ true));
            case '~' -> tagged("set", entries(/* hasValues= */ false));
            case '=' -> tagged("verbatim_string", verbatim());
            case '_' -> {
                position += 2;
                yield null;
            }
            default -> throw new IllegalStateException("No command replies with " + (char) type);
        };
    }

    private long integer() {
        boolean negative = bytes[position] == '-';
        long value = 0;
        for (position += negative ? 1 : 0; bytes[position] != '\r'; position++) {
            value = value * 10 + bytes[position] - '0';
        }
        position += 2;
        return negative ? -value : value;
    }

    private String line() {
        int length = 0;
        while (bytes[position + length] != '\r') {
            length++;
        }
        return text(length);
    }

    private String text(int length) {
        lua.allocateString(length);
        String text = new String(bytes, position, length, ISO_8859_1);
        position += length + 2;
        return text;
    }

    private Object bulk() {
        int length = (int) integer();
        return length < 0 ? false : text(length);
    }

    private Object array() {
        int count = (int) integer();
        if (count < 0) {
            return false;
        }
        var table = new Table(lua, count);
        for (int i = 1; i <= count; i++) {
            table.set(i, read());
        }
        return table;
    }

    private Table entries(boolean hasValues) {
        var table = new Table(lua);
        for (long left = integer(); left > 0; left--) {
            table.set(read(), hasValues ? read() : true);
        }
        return table;
    }

    private Table verbatim() {
        String text = text((int) integer());
        Table table = tagged("string", text.substring("txt:".length()));
        table.set("format", text.substring(0, "txt".length()));
        return table;
    }

    private Table tagged(String tag, @Nullable Object value) {
        var table = new Table(lua);
        table.set(tag, value);
        return table;
    }
}
