package dev.aeloop.server.debug;

import dev.aeloop.server.bytes.Bytes;
import dev.aeloop.server.command.Call;
import dev.aeloop.server.command.CommandException;
import dev.aeloop.server.command.Errors;
import dev.aeloop.server.command.Family.Declarer;
import dev.aeloop.server.config.Config;
import dev.aeloop.server.config.Settings;
import dev.aeloop.server.core.DebugCommand;
import dev.aeloop.server.dump.Dumper;
import dev.aeloop.server.store.Access;
import dev.aeloop.server.store.Database;
import dev.aeloop.server.store.KeyEvent;
import dev.aeloop.server.store.Keyspace;
import java.util.Arrays;

/** The subcommands of DEBUG that make keys, describe them, or keep them from expiring. */
public final class KeySubcommands implements DebugCommand.Subcommands {
    private static final String NEGATIVE = "ERR value is out of range, must be positive";

    private final Config config;
    private final Keyspace keyspace;
    private final Dumper dumper;

    public KeySubcommands(Config config, Keyspace keyspace, Dumper dumper) {
        this.config = config;
        this.keyspace = keyspace;
        this.dumper = dumper;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("debug|populate count [prefix [size]]", -3, this::populate)
                .does("Adds the strings key:0, key:1 and so on. Replicas and the AOF get none.");
        commands.add(
                        "debug|object key",
                        3,
                        call -> keyspace.expiry().suspendFor(() -> object(call)))
                .does("Describes how a key is stored, even one that has expired.");
        commands.add("debug|set-active-expire 0|1", 3, this::setActiveExpire)
                .does("With 0, an expired key is removed only when a command looks it up.");
    }

    private void populate(Call call) {
        if (call.count() > 5) {
            throw Errors.subcommandSyntax(call.request());
        }
        long count = call.longArg(2, 0, Long.MAX_VALUE, NEGATIVE);
        String prefix = call.count() > 3 ? call.arg(3).toString() : "key";
        long size = call.count() > 4 ? call.longArg(4, 0, Long.MAX_VALUE, NEGATIVE) : 0;
        if (size > Math.min(config.get(Settings.PROTO_MAX_BULK_LEN), Integer.MAX_VALUE)) {
            throw new CommandException(
                    "ERR string exceeds maximum allowed size (proto-max-bulk-len)");
        }
        call.skipJournal();
        for (long n = 0; n < count; n++) {
            Bytes key = Bytes.of(prefix + ":" + n);
            if (!call.db().exists(key, Access.WRITE)) {
                byte[] value = Bytes.of("value:" + n).array();
                Bytes sized = Bytes.of(size == 0 ? value : Arrays.copyOf(value, (int) size));
                call.db().setString(key, sized, Database.NEVER, KeyEvent.UNANNOUNCED);
            }
        }
        call.reply().ok();
    }

    /** Clients parse Redis's line, so this has all of its fields. No value has an address. */
    private void object(Call call) {
        Bytes key = call.arg(2);
        Database.Details details = call.db().details(key, Access.PEEK);
        if (details == null) {
            throw Errors.noSuchKey();
        }
        long idleSeconds = Math.max(details.idleSeconds(), 0);
        long lastUse = (call.nowMillis() / 1000 - idleSeconds) & 0xFFFFFF; // Redis's 24-bit clock.
        call.reply()
                .status(
                        "Value at:0x0 refcount:1 encoding:"
                                + details.encoding()
                                + " serializedlength:"
                                + dumper.serializedLength(call.db(), key)
                                + " lru:"
                                + lastUse
                                + " lru_seconds_idle:"
                                + idleSeconds);
    }

    private void setActiveExpire(Call call) {
        keyspace.expiry().setActive(call.longArg(2) != 0);
        call.reply().ok();
    }
}
