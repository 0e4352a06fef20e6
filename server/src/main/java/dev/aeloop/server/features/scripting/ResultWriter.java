package dev.aeloop.server.features.scripting;

import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import dev.aeloop.server.base.resp.Protocol;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import org.jspecify.annotations.Nullable;

/** Turns what a script returns into a reply. No metamethod runs. */
final class ResultWriter {
    private static final int MAX_DEPTH = 1_000;

    private final Lua lua;
    private final Call call;
    private final RespWriter reply;
    private final boolean hasBooleans;
    private final long maxSize;

    /**
     * Limits the reply to {@code maxBytes}, since a table that contains itself twice would exhaust
     * memory before reaching the depth limit.
     */
    ResultWriter(Lua lua, ScriptRun run, long maxBytes) {
        this.lua = lua;
        call = run.call;
        reply = call.reply();
        hasBooleans = run.protocol == Protocol.RESP3;
        maxSize = reply.size() + maxBytes;
    }

    void write(@Nullable Object value, int depth) {
        lua.spend(1);
        if (depth == MAX_DEPTH && value instanceof Table) {
            call.replyError("ERR reached lua stack limit", /* isNew= */ true);
        } else if (value instanceof String text) {
            reply.bulk(text);
        } else if (value instanceof Double number) {
            // As on x86, a number out of range becomes Long.MIN_VALUE.
            reply.integer(Math.abs(number) < 0x1p63 ? number.longValue() : Long.MIN_VALUE);
        } else if (value instanceof Table table) {
            writeTable(table, depth + 1);
        } else if (value instanceof Boolean truth && hasBooleans) {
            reply.bool(truth);
        } else if (value instanceof Boolean truth && truth) {
            reply.integer(1);
        } else {
            reply.nil();
        }
        if (reply.size() > maxSize) {
            throw new CommandException("ERR The script's reply is over script-max-memory");
        }
    }

    private void writeTable(Table table, int depth) {
        if (table.get("err") instanceof String) {
            call.replyError(
                    ErrorTables.withoutLineEnds(ErrorTables.text(table)),
                    !ErrorTables.isCounted(table));
        } else if (table.get("ok") instanceof String status) {
            reply.status(ErrorTables.upToZero(status));
        } else if (table.get("double") instanceof Double number) {
            reply.decimal(number);
        } else if (table.get("big_number") instanceof String digits) {
            reply.bigNumber(digits);
        } else if (table.get("verbatim_string") instanceof Table verbatim
                && verbatim.get("format") instanceof String format
                && verbatim.get("string") instanceof String text) {
            reply.verbatim(format, text);
        } else if (table.get("map") instanceof Table map) {
            reply.map(countEntries(map));
            writeEntries(map, /* withValues= */ true, depth);
        } else if (table.get("set") instanceof Table set) {
            reply.set(countEntries(set));
            writeEntries(set, /* withValues= */ false, depth);
        } else {
            writeArray(table, depth);
        }
    }

    private void writeArray(Table table, int depth) {
        int count = 0;
        while (table.get(count + 1) != null) {
            count++;
        }
        reply.array(count);
        for (int i = 1; i <= count; i++) {
            write(table.get(i), depth);
        }
    }

    private static int countEntries(Table table) {
        int count = 0;
        for (int slot = table.nextSlot(0); slot >= 0; slot = table.nextSlot(slot + 1)) {
            count++;
        }
        return count;
    }

    private void writeEntries(Table table, boolean withValues, int depth) {
        for (int slot = table.nextSlot(0); slot >= 0; slot = table.nextSlot(slot + 1)) {
            write(table.keyAt(slot), depth);
            if (withValues) {
                write(table.valueAt(slot), depth);
            }
        }
    }
}
