package dev.aeloop.server.types.sets;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.OVERWRITES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.UPDATES;
import static java.util.Objects.requireNonNullElseGet;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.CommandTips;
import dev.aeloop.server.dispatch.metadata.KeyUse;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.types.keys.CountArguments;
import dev.aeloop.server.types.keys.StoreDestination;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Combines sets. A missing key counts as an empty set. */
public final class SetAlgebraCommands implements CommandFamily {
    private static final KeyEvent SINTERSTORE = new KeyEvent(KeyEvent.Kind.SET, "sinterstore");
    private static final KeyEvent SUNIONSTORE = new KeyEvent(KeyEvent.Kind.SET, "sunionstore");
    private static final KeyEvent SDIFFSTORE = new KeyEvent(KeyEvent.Kind.SET, "sdiffstore");

    private final SetAlgebra algebra;

    public SetAlgebraCommands(Config config, Keyspace keyspace) {
        algebra = new SetAlgebra(new SetLimits(config, keyspace.hasher()));
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SET;
    }

    @Override
    public void declare(Declarer commands) {
        returning(commands, "sinter", this::sinter)
                .does("Returns the members that all of the sets have.");
        returning(commands, "sunion", call -> algebra.union(operands(call, 1)).write(call.reply()))
                .does("Returns the members that any of the sets has.");
        returning(
                        commands,
                        "sdiff",
                        call -> algebra.difference(operands(call, 1)).write(call.reply()))
                .does("Returns the members that only the first of the sets has.");
        storing(commands, SINTERSTORE, UPDATES, algebra::intersection)
                .does("Stores the members that all of the sets have.");
        storing(commands, SUNIONSTORE, OVERWRITES, algebra::union)
                .does("Stores the members that any of the sets has.");
        storing(commands, SDIFFSTORE, OVERWRITES, algebra::difference)
                .does("Stores the members that only the first of the sets has.");
        commands.add("sintercard numkeys key [key ...] [LIMIT limit]", -3, this::sintercard)
                .is(READONLY)
                .countedKeys(1, READS)
                .does("Counts the members that all of the sets have.");
    }

    private static Command returning(Declarer commands, String name, Command.Handler handler) {
        return commands.add(name + " key [key ...]", -2, handler)
                .is(READONLY)
                .keysFrom(1, READS)
                .hints(CommandTips.RANDOM_ORDER);
    }

    private static Command storing(
            Declarer commands,
            KeyEvent event,
            KeyUse destination,
            Function<List<SetValue>, SetValue> operation) {
        Command.Handler handler = call -> store(call, operation.apply(operands(call, 2)), event);
        return commands.add(event.name() + " destination key [key ...]", -3, handler)
                .is(WRITE, DENYOOM)
                .key(1, destination)
                .keysFrom(2, READS);
    }

    private void sinter(Call call) {
        RespWriter reply = call.reply();
        int mark = reply.size();
        reply.setAt(mark, SetAlgebra.visitCommon(operands(call, 1), Long.MAX_VALUE, reply::bulk));
    }

    private void sintercard(Call call) {
        long keyCount = CountArguments.ofKeys(call, 1);
        if (keyCount > call.count() - 2) {
            throw new CommandException("ERR Number of keys can't be greater than number of args");
        }
        int end = 2 + (int) keyCount;
        long maxCount = CountArguments.ofIntersection(call, end);
        call.reply()
                .integer(SetAlgebra.visitCommon(operands(call, 2, end), maxCount, unused -> {}));
    }

    private static void store(Call call, SetValue result, KeyEvent event) {
        StoreDestination.store(call, call.arg(1), result, result.size(), event);
    }

    private static List<SetValue> operands(Call call, int from) {
        return operands(call, from, call.count());
    }

    private static List<SetValue> operands(Call call, int from, int to) {
        var sets = new ArrayList<SetValue>(to - from);
        for (int i = from; i < to; i++) {
            sets.add(
                    requireNonNullElseGet(
                            call.db().read(call.arg(i), SetValue.class), SetValue::new));
        }
        return sets;
    }
}
