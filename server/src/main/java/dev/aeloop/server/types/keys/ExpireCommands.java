package dev.aeloop.server.types.keys;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.UPDATES;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;

/** Sets and reads the expire times of keys. */
public final class ExpireCommands implements CommandFamily {
    /** The unit and origin in which a command gives a time. */
    private enum Scale {
        SECONDS(1000, true),
        MILLIS(1, true),
        UNIX_SECONDS(1000, false),
        UNIX_MILLIS(1, false);

        final long unitMillis;
        final boolean fromNow;

        Scale(long unitMillis, boolean fromNow) {
            this.unitMillis = unitMillis;
            this.fromNow = fromNow;
        }

        long origin(Call call) {
            return fromNow ? call.nowMillis() : 0;
        }
    }

    private record Conditions(boolean nx, boolean xx, boolean gt, boolean lt) {
        static Conditions of(Call call) {
            var conditions = new Conditions(false, false, false, false);
            for (int i = 3; i < call.count(); i++) {
                conditions = conditions.and(call.arg(i));
            }
            if (conditions.nx && (conditions.xx || conditions.gt || conditions.lt)) {
                throw new CommandException(
                        "ERR NX and XX, GT or LT options at the same time are not compatible");
            }
            if (conditions.gt && conditions.lt) {
                throw new CommandException(
                        "ERR GT and LT options at the same time are not compatible");
            }
            return conditions;
        }

        Conditions and(Bytes word) {
            if (!word.is("nx") && !word.is("xx") && !word.is("gt") && !word.is("lt")) {
                throw Errors.unsupportedOption(word);
            }
            return new Conditions(
                    nx || word.is("nx"),
                    xx || word.is("xx"),
                    gt || word.is("gt"),
                    lt || word.is("lt"));
        }

        boolean allow(long current, long wanted) {
            if (current == Database.NEVER) {
                return !xx && !gt;
            }
            return !nx && (!gt || wanted > current) && (!lt || wanted < current);
        }
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.GENERIC;
    }

    @Override
    public void declare(Declarer commands) {
        setter(commands, "expire key seconds", Scale.SECONDS)
                .does("Makes a key expire after so many seconds.");
        setter(commands, "pexpire key milliseconds", Scale.MILLIS)
                .does("Makes a key expire after so many milliseconds.");
        setter(commands, "expireat key unix-time-seconds", Scale.UNIX_SECONDS)
                .does("Makes a key expire at a Unix time in seconds.");
        setter(commands, "pexpireat key unix-time-milliseconds", Scale.UNIX_MILLIS)
                .does("Makes a key expire at a Unix time in milliseconds.");
        getter(commands, "ttl key", Scale.SECONDS)
                .hints(RANDOM_OUTPUT)
                .does("Returns how many seconds a key has left.");
        getter(commands, "pttl key", Scale.MILLIS)
                .hints(RANDOM_OUTPUT)
                .does("Returns how many milliseconds a key has left.");
        getter(commands, "expiretime key", Scale.UNIX_SECONDS)
                .does("Returns when a key expires, as a Unix time in seconds.");
        getter(commands, "pexpiretime key", Scale.UNIX_MILLIS)
                .does("Returns when a key expires, as a Unix time in milliseconds.");
        commands.add("persist key", 2, this::persist)
                .is(WRITE, FAST)
                .key(1, UPDATES)
                .does("Keeps a key from expiring.");
    }

    private Command setter(Declarer commands, String usage, Scale scale) {
        return commands.add(usage + " [NX|XX|GT|LT]", -3, call -> expire(call, scale))
                .is(WRITE, FAST)
                .key(1, UPDATES);
    }

    private Command getter(Declarer commands, String usage, Scale scale) {
        return commands.add(usage, 2, call -> ttl(call, scale)).is(READONLY, FAST).key(1, READS);
    }

    private void expire(Call call, Scale scale) {
        Conditions conditions = Conditions.of(call);
        long expireAt;
        try {
            expireAt =
                    Math.addExact(
                            Math.multiplyExact(call.longArg(2), scale.unitMillis),
                            scale.origin(call));
        } catch (ArithmeticException e) {
            throw Errors.expireTime(call.command());
        }
        Bytes key = call.arg(1);
        boolean applies =
                call.db().exists(key, Access.WRITE)
                        && conditions.allow(call.db().expireAt(key), expireAt);
        if (applies) {
            TtlChanges.set(call, key, expireAt);
        }
        call.reply().integer(applies);
    }

    private void ttl(Call call, Scale scale) {
        boolean exists = call.db().exists(call.arg(1), Access.INSPECT);
        long expireAt = call.db().expireAt(call.arg(1));
        if (expireAt == Database.NEVER) {
            call.reply().integer(exists ? -1 : -2);
        } else {
            long millis = expireAt - scale.origin(call);
            call.reply()
                    .integer(Long.divideUnsigned(millis + scale.unitMillis / 2, scale.unitMillis));
        }
    }

    private void persist(Call call) {
        Bytes key = call.arg(1);
        call.reply().integer(call.db().exists(key, Access.WRITE) && TtlChanges.remove(call, key));
    }
}
