package dev.aeloop.server.types.hashes;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.DELETES_FROM;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSERTS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS_AND_UPDATES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.UPDATES;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.ExtendedFloat;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.command.Increments;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.Type;
import org.jspecify.annotations.Nullable;

/** Sets, adds to and removes the fields of hashes. */
public final class HashWriteCommands implements CommandFamily {
    private static final KeyEvent HSET = new KeyEvent(KeyEvent.Kind.HASH, "hset");
    private static final KeyEvent HDEL = new KeyEvent(KeyEvent.Kind.HASH, "hdel");
    private static final KeyEvent HINCRBY = new KeyEvent(KeyEvent.Kind.HASH, "hincrby");
    private static final KeyEvent HINCRBYFLOAT = new KeyEvent(KeyEvent.Kind.HASH, "hincrbyfloat");

    private final Bytes view = new Bytes();

    @Override
    public CommandGroup group() {
        return CommandGroup.HASH;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("hset key field value [field value ...]", -4, this::hset)
                .is(WRITE, DENYOOM, FAST)
                .key(1, UPDATES)
                .member(2)
                .does("Sets fields of a hash, and counts the new ones.");
        commands.add("hmset key field value [field value ...]", -4, this::hmset)
                .is(WRITE, DENYOOM, FAST)
                .key(1, UPDATES)
                .member(2)
                .does("Sets fields of a hash.");
        commands.add("hsetnx key field value", 4, this::hsetnx)
                .is(WRITE, DENYOOM, FAST)
                .key(1, INSERTS)
                .member(2)
                .does("Sets a field that a hash does not have yet.");
        commands.add("hincrby key field increment", 4, this::hincrby)
                .is(WRITE, DENYOOM, FAST)
                .key(1, READS_AND_UPDATES)
                .member(2)
                .does("Adds to an integer in a hash.");
        commands.add("hincrbyfloat key field increment", 4, this::hincrbyfloat)
                .is(WRITE, DENYOOM, FAST)
                .key(1, READS_AND_UPDATES)
                .member(2)
                .does("Adds to a floating-point number in a hash.");
        commands.add("hdel key field [field ...]", -3, this::hdel)
                .is(WRITE, FAST)
                .key(1, DELETES_FROM)
                .member(2)
                .does("Removes fields from a hash.");
    }

    private void hset(Call call) {
        call.reply().integer(setPairs(call));
    }

    private void hmset(Call call) {
        setPairs(call);
        call.reply().ok();
    }

    private static int setPairs(Call call) {
        if (call.count() % 2 != 0) {
            throw Errors.arity(call.command());
        }
        int pairs = call.count() / 2 - 1;
        HashValue hash = open(call);
        hash.presize(pairs);
        int before = hash.size();
        for (int i = 2; i < call.count(); i += 2) {
            hash.put(call.arg(i), call.arg(i + 1));
        }
        call.db().changed(call.arg(1), HSET, pairs);
        return hash.size() - before;
    }

    private void hsetnx(Call call) {
        boolean isNew = oldValue(call, view) == null;
        if (isNew) {
            setField(call, call.arg(3), HSET);
        }
        call.reply().integer(isNew);
    }

    private void hincrby(Call call) {
        long increment = call.longArg(3);
        Bytes old = oldValue(call, view);
        if (old != null && !Integers.isLong(old)) {
            throw new CommandException("ERR hash value is not an integer");
        }
        long sum = Increments.ofIntegers(old == null ? 0 : Integers.parse(old), increment);
        setField(call, view.pointAtDigits(sum), HINCRBY);
        call.reply().integer(sum);
    }

    private void hincrbyfloat(Call call) {
        ExtendedFloat increment = ExtendedFloat.parse(call.arg(3));
        if (increment == null) {
            throw new CommandException(Errors.NOT_A_FLOAT);
        }
        if (!increment.isFinite()) {
            throw new CommandException("ERR value is NaN or Infinity");
        }
        Bytes old = oldValue(call, new Bytes());
        ExtendedFloat value = old == null ? ExtendedFloat.ZERO : ExtendedFloat.parse(old);
        if (value == null) {
            throw new CommandException("ERR hash value is not a float");
        }
        Bytes sum = Increments.ofFloats(value, increment);
        setField(call, sum, HINCRBYFLOAT);
        call.propagateAs("HSET").with(call.arg(1)).with(call.arg(2)).with(sum);
        call.reply().bulk(sum);
    }

    private void hdel(Call call) {
        HashValue hash = call.db().edit(call.arg(1), HashValue.class);
        int removed = 0;
        for (int i = 2; hash != null && i < call.count(); i++) {
            removed += hash.remove(call.arg(i)) ? 1 : 0;
        }
        if (removed > 0) {
            call.db().changed(call.arg(1), HDEL, removed);
        }
        call.reply().integer(removed);
    }

    private static @Nullable Bytes oldValue(Call call, Bytes view) {
        HashValue hash = call.db().value(call.arg(1), HashValue.class, Access.WRITE);
        return hash == null ? null : hash.get(call.arg(2), view);
    }

    private static void setField(Call call, Bytes value, KeyEvent event) {
        open(call).put(call.arg(2), value);
        call.db().changed(call.arg(1), event);
    }

    private static HashValue open(Call call) {
        return call.db().editOrCreate(call.arg(1), Type.HASH, HashValue.class);
    }
}
