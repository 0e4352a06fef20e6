package dev.aeloop.server.types.strings;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSERTS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSPECTS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.UPDATES;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Type;

/** Reads and edits parts of strings. */
public final class SubstringCommands implements CommandFamily {
    private static final KeyEvent APPEND = new KeyEvent(KeyEvent.Kind.STRING, "append");
    private static final KeyEvent SETRANGE = new KeyEvent(KeyEvent.Kind.STRING, "setrange");

    private final Config config;
    private final Bytes part = new Bytes();

    public SubstringCommands(Config config) {
        this.config = config;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.STRING;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("strlen key", 2, this::strlen)
                .is(READONLY, FAST)
                .key(1, INSPECTS)
                .does("Returns a string's length.");
        commands.add("getrange key start end", 4, this::getrange)
                .is(READONLY)
                .key(1, READS)
                .does("Returns a part of a string.");
        commands.add("substr key start end", 4, this::getrange)
                .is(READONLY)
                .key(1, READS)
                .does("Is the old name of GETRANGE.");
        commands.add("append key value", 3, this::append)
                .is(WRITE, DENYOOM, FAST)
                .key(1, INSERTS)
                .does("Adds to the end of a string.");
        commands.add("setrange key offset value", 4, this::setrange)
                .is(WRITE, DENYOOM)
                .key(1, UPDATES)
                .does("Overwrites a part of a string, padding it with zeros if need be.");
    }

    private void strlen(Call call) {
        StringValue value = call.db().read(call.arg(1), StringValue.class);
        call.reply().integer(value == null ? 0 : value.length());
    }

    private void getrange(Call call) {
        long start = call.longArg(2);
        long end = call.longArg(3);
        StringValue value = call.db().read(call.arg(1), StringValue.class);
        if (value == null || (end < start && start < 0)) {
            call.reply().bulk("");
            return;
        }
        int length = value.length();
        int from = Arithmetic.clamp(start < 0 ? start + length : start, 0, length);
        int last = Arithmetic.clamp(end < 0 ? end + length : end, 0, length);
        int count = Math.max(Math.min(last + 1, length) - from, 0);
        call.reply().bulk(value.bytes().view(from, count, part));
    }

    private void append(Call call) {
        StringValue old = call.db().value(call.arg(1), StringValue.class, Access.WRITE);
        if (old == null) {
            call.db().setString(call.arg(1), call.arg(2), Database.NEVER, APPEND);
            call.reply().integer(call.arg(2).length());
        } else {
            write(call, old.length(), call.arg(2), APPEND);
        }
    }

    private void setrange(Call call) {
        long offset = call.longArg(2);
        if (offset < 0) {
            throw new CommandException("ERR offset is out of range");
        }
        StringValue old = call.db().value(call.arg(1), StringValue.class, Access.WRITE);
        if (call.arg(3).length() == 0) {
            call.reply().integer(old == null ? 0 : old.length());
        } else {
            write(call, offset, call.arg(3), SETRANGE);
        }
    }

    private void write(Call call, long offset, Bytes content, KeyEvent event) {
        long maxBytes =
                Math.min(
                        call.limitUnlessReplaying(config.get(Settings.PROTO_MAX_BULK_LEN)),
                        StringValue.MAX_BYTES);
        if (offset > maxBytes - content.length()) {
            throw new CommandException(
                    "ERR string exceeds maximum allowed size (proto-max-bulk-len)");
        }
        StringValue string = call.db().editOrCreate(call.arg(1), Type.STRING, StringValue.class);
        string.write((int) offset, content);
        call.db().changed(call.arg(1), event);
        call.reply().integer(string.length());
    }
}
