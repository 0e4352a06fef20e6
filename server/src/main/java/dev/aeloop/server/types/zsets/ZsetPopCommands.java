package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.BLOCKING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.TAKES_FROM;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.blocking.Blocking;
import dev.aeloop.server.dispatch.blocking.Timeouts;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.types.collections.MultiPop;
import dev.aeloop.server.types.keys.CountArguments;
import dev.aeloop.server.types.zsets.ZsetReplyWriter.Shape;

/** Takes the members with the lowest or highest scores, and waits for some if asked to. */
public final class ZsetPopCommands implements CommandFamily {
    private enum End {
        MIN("ZPOPMIN", new KeyEvent(KeyEvent.Kind.ZSET, "zpopmin")),
        MAX("ZPOPMAX", new KeyEvent(KeyEvent.Kind.ZSET, "zpopmax"));

        private final String command;

        @SuppressWarnings("ImmutableEnumChecker") // A record of a string and an enum.
        private final KeyEvent event;

        End(String command, KeyEvent event) {
            this.command = command;
            this.event = event;
        }

        static End parse(Bytes word) {
            if (word.is("min")) {
                return MIN;
            }
            if (word.is("max")) {
                return MAX;
            }
            throw Errors.syntax();
        }
    }

    private static final String MANY = "numkeys key [key ...] <MIN|MAX> [COUNT count]";

    private final Blocking blocking;
    private final ZsetReplyWriter writer = new ZsetReplyWriter();

    public ZsetPopCommands(Blocking blocking) {
        this.blocking = blocking;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SORTED_SET;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("zpopmin key [count]", -2, call -> pop(call, End.MIN))
                .is(WRITE, FAST)
                .key(1, TAKES_FROM)
                .does("Takes the members with the lowest scores.");
        commands.add("zpopmax key [count]", -2, call -> pop(call, End.MAX))
                .is(WRITE, FAST)
                .key(1, TAKES_FROM)
                .does("Takes the members with the highest scores.");
        commands.add("bzpopmin key [key ...] timeout", -3, call -> popOrWait(call, End.MIN))
                .is(WRITE, BLOCKING, FAST)
                .keys(1, -2, 1, TAKES_FROM)
                .does("Takes the member with the lowest score, and waits if there is none.");
        commands.add("bzpopmax key [key ...] timeout", -3, call -> popOrWait(call, End.MAX))
                .is(WRITE, BLOCKING, FAST)
                .keys(1, -2, 1, TAKES_FROM)
                .does("Takes the member with the highest score, and waits if there is none.");
        commands.add("zmpop " + MANY, -4, call -> popMany(call, false))
                .is(WRITE)
                .countedKeys(1, TAKES_FROM)
                .does("Takes members from the first sorted set that has any.");
        commands.add("bzmpop timeout " + MANY, -5, call -> popMany(call, true))
                .is(WRITE, BLOCKING)
                .countedKeys(2, TAKES_FROM)
                .does(
                        "Takes members from the first sorted set that has any, and waits if none has.");
    }

    private void pop(Call call, End end) {
        if (call.count() > 3) {
            throw Errors.syntax();
        }
        boolean counted = call.count() == 3;
        long wanted = counted ? CountArguments.ofPop(call) : 1;
        ZsetValue set = call.db().edit(call.arg(1), ZsetValue.class);
        if (set == null || wanted == 0) {
            call.reply().array(0);
            return;
        }
        int count = (int) Math.min(wanted, set.size());
        writer.begin(call.reply(), counted ? Shape.of(call.reply(), true) : Shape.FLAT, count);
        take(call, call.arg(1), set, end, count);
    }

    private void popOrWait(Call call, End end) {
        int keysEnd = call.count() - 1;
        long timeoutMillis = Timeouts.seconds(call, keysEnd);
        for (int i = 1; i < keysEnd; i++) {
            Bytes key = call.arg(i);
            ZsetValue set = call.db().edit(key, ZsetValue.class);
            if (set != null) {
                call.reply().array(3);
                call.reply().bulk(key);
                writer.continueArray(call.reply(), Shape.FLAT);
                take(call, key, set, end, 1);
                call.propagateAs(end.command).with(key);
                return;
            }
        }
        blocking.blockOnKeys(call, 1, keysEnd, Type.ZSET, timeoutMillis);
    }

    private void popMany(Call call, boolean waits) {
        MultiPop<End> pop = MultiPop.parse(call, waits, End::parse);
        for (int i = pop.firstKey(); i < pop.keysEnd(); i++) {
            Bytes key = call.arg(i);
            ZsetValue set = call.db().edit(key, ZsetValue.class);
            if (set != null) {
                int count = (int) Math.min(pop.count(), set.size());
                call.reply().array(2);
                call.reply().bulk(key);
                writer.begin(call.reply(), Shape.PAIRS, count);
                take(call, key, set, pop.end(), count);
                call.propagateAs(pop.end().command).with(key).with(count);
                return;
            }
        }
        if (waits) {
            blocking.blockOnKeys(
                    call, pop.firstKey(), pop.keysEnd(), Type.ZSET, pop.timeoutMillis());
        } else {
            call.reply().nilArray();
        }
    }

    /** Writes the members before it removes them, so a reply that does not fit loses none. */
    private void take(Call call, Bytes key, ZsetValue set, End end, int count) {
        int from = end == End.MIN ? 0 : set.size() - count;
        writer.write(set, from, from + count, end == End.MAX);
        set.removeRanks(from, from + count);
        call.db().changed(key, end.event, count);
    }
}
