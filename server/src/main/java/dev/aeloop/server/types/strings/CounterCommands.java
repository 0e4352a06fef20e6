package dev.aeloop.server.types.strings;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS_AND_UPDATES;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.ExtendedFloat;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.command.Increments;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;

/** Treats strings as numbers. */
public final class CounterCommands implements CommandFamily {
    private static final KeyEvent INCRBY = new KeyEvent(KeyEvent.Kind.STRING, "incrby");
    private static final KeyEvent INCRBYFLOAT = new KeyEvent(KeyEvent.Kind.STRING, "incrbyfloat");

    private final byte[] digits = new byte[Integers.MAX_BYTES];
    private final Bytes number = new Bytes();

    @Override
    public CommandGroup group() {
        return CommandGroup.STRING;
    }

    @Override
    public void declare(Declarer commands) {
        counter(commands, "incr key", 2, call -> add(call, 1)).does("Adds one to an integer.");
        counter(commands, "decr key", 2, call -> add(call, -1)).does("Takes one from an integer.");
        counter(commands, "incrby key increment", 3, call -> add(call, call.longArg(2)))
                .does("Adds to an integer.");
        counter(commands, "decrby key decrement", 3, this::decrby).does("Takes from an integer.");
        counter(commands, "incrbyfloat key increment", 3, this::incrbyfloat)
                .does("Adds to a floating-point number.");
    }

    private static Command counter(
            Declarer commands, String usage, int arity, Command.Handler handler) {
        return commands.add(usage, arity, handler)
                .is(WRITE, DENYOOM, FAST)
                .key(1, READS_AND_UPDATES);
    }

    private void decrby(Call call) {
        long decrement = call.longArg(2);
        if (decrement == Long.MIN_VALUE) {
            throw new CommandException("ERR decrement would overflow");
        }
        add(call, -decrement);
    }

    private void add(Call call, long increment) {
        Bytes old = call.db().string(call.arg(1), Access.WRITE);
        if (old != null && !Integers.isLong(old)) {
            throw new CommandException(Errors.NOT_AN_INTEGER);
        }
        long sum = Increments.ofIntegers(old == null ? 0 : Integers.parse(old), increment);
        number.point(digits, 0, Integers.write(sum, digits, 0));
        call.db().setString(call.arg(1), number, Database.KEEP_TTL, INCRBY);
        call.reply().integer(sum);
    }

    private void incrbyfloat(Call call) {
        Bytes old = call.db().string(call.arg(1), Access.WRITE);
        ExtendedFloat value = old == null ? ExtendedFloat.ZERO : ExtendedFloat.parse(old);
        ExtendedFloat increment = ExtendedFloat.parse(call.arg(2));
        if (value == null || increment == null) {
            throw new CommandException(Errors.NOT_A_FLOAT);
        }
        Bytes sum = Increments.ofFloats(value, increment);
        call.db().setString(call.arg(1), sum, Database.KEEP_TTL, INCRBYFLOAT);
        call.propagateAs("SET").with(call.arg(1)).with(sum).with("KEEPTTL");
        call.reply().bulk(sum);
    }
}
