package dev.aeloop.server.features.debug;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily.Declarer;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.services.DebugCommand;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyDetails;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.util.Arrays;
import java.util.function.ToLongBiFunction;

/** The subcommands of DEBUG that make keys, describe them, or keep them from expiring. */
public final class KeySubcommands implements DebugCommand.Subcommands {
    private static final String NEGATIVE = "ERR value is out of range, must be positive";

    private final Config config;
    private final Keyspace keyspace;
    private final ToLongBiFunction<Database, Bytes> serializedLength;

    public KeySubcommands(
            Config config, Keyspace keyspace, ToLongBiFunction<Database, Bytes> serializedLength) {
        this.config = config;
        this.keyspace = keyspace;
        this.serializedLength = serializedLength;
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
        call.preventPropagation();
        for (long n = 0; n < count; n++) {
            Bytes key = Bytes.of(prefix + ":" + n);
            if (!call.db().exists(key, Access.WRITE)) {
                byte[] value = Bytes.of("value:" + n).array();
                Bytes sized = Bytes.of(size == 0 ? value : Arrays.copyOf(value, (int) size));
                call.db().setString(key, sized, Database.NEVER, KeyEvent.NO_NOTIFICATION);
            }
        }
        call.reply().ok();
    }

    /**
     * Runs DEBUG OBJECT. Clients parse Redis's line, so all of its fields are here; the address is
     * always 0.
     */
    private void object(Call call) {
        Bytes key = call.arg(2);
        KeyDetails details = call.db().details(key, Access.PEEK);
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
                                + serializedLength.applyAsLong(call.db(), key)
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
