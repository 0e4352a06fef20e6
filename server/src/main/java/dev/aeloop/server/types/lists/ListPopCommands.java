package dev.aeloop.server.types.lists;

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
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.types.collections.MultiPop;
import dev.aeloop.server.types.keys.CountArguments;

/** Pops elements from the ends of lists, blocking until there are some if asked to. */
public final class ListPopCommands implements CommandFamily {
    private final Blocking blocking;

    public ListPopCommands(Blocking blocking) {
        this.blocking = blocking;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.LIST;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("lpop key [count]", -2, call -> pop(call, ListEnd.LEFT))
                .is(WRITE, FAST)
                .key(1, TAKES_FROM)
                .prefetchesWith(new ListPrefetcher(ListEnd.LEFT))
                .does("Takes elements from the head of a list.");
        commands.add("rpop key [count]", -2, call -> pop(call, ListEnd.RIGHT))
                .is(WRITE, FAST)
                .key(1, TAKES_FROM)
                .prefetchesWith(new ListPrefetcher(ListEnd.RIGHT))
                .does("Takes elements from the tail of a list.");
        commands.add("blpop key [key ...] timeout", -3, call -> popOrWait(call, ListEnd.LEFT))
                .is(WRITE, BLOCKING)
                .keys(1, -2, 1, TAKES_FROM)
                .does("Takes the head of the first list that has one, or waits for one.");
        commands.add("brpop key [key ...] timeout", -3, call -> popOrWait(call, ListEnd.RIGHT))
                .is(WRITE, BLOCKING)
                .keys(1, -2, 1, TAKES_FROM)
                .does("Takes the tail of the first list that has one, or waits for one.");
        String arguments = "numkeys key [key ...] <LEFT|RIGHT> [COUNT count]";
        commands.add("lmpop " + arguments, -4, call -> popMany(call, false))
                .is(WRITE)
                .countedKeys(1, TAKES_FROM)
                .does("Takes elements from the first list that has any.");
        commands.add("blmpop timeout " + arguments, -5, call -> popMany(call, true))
                .is(WRITE, BLOCKING)
                .countedKeys(2, TAKES_FROM)
                .does("Takes elements from the first list that has any, or waits for some.");
    }

    private void pop(Call call, ListEnd end) {
        if (call.count() > 3) {
            throw Errors.arity(call.command());
        }
        if (call.count() == 3) {
            popCounted(call, end);
            return;
        }
        ListValue list = call.db().edit(call.arg(1), ListValue.class);
        if (list == null) {
            call.reply().nil();
        } else {
            takeOne(call, call.arg(1), list, end);
        }
    }

    private static void popCounted(Call call, ListEnd end) {
        long count = CountArguments.ofPop(call);
        ListValue list = call.db().edit(call.arg(1), ListValue.class);
        if (list == null) {
            call.reply().nilArray();
        } else if (count == 0) {
            call.reply().array(0);
        } else {
            take(call, call.arg(1), list, end, Math.min(count, list.size()));
        }
    }

    private void popOrWait(Call call, ListEnd end) {
        int timeoutIndex = call.count() - 1;
        long timeoutMillis = Timeouts.seconds(call, timeoutIndex);
        for (int i = 1; i < timeoutIndex; i++) {
            Bytes key = call.arg(i);
            ListValue list = call.db().edit(key, ListValue.class);
            if (list != null) {
                call.reply().array(2);
                call.reply().bulk(key);
                takeOne(call, key, list, end);
                call.propagateAs(end.popCommand).with(key);
                return;
            }
        }
        blocking.blockOnKeys(call, 1, timeoutIndex, Type.LIST, timeoutMillis);
    }

    private void popMany(Call call, boolean waits) {
        MultiPop<ListEnd> pop = MultiPop.parse(call, waits, ListEnd::parse);
        for (int i = pop.firstKey(); i < pop.keysEnd(); i++) {
            Bytes key = call.arg(i);
            ListValue list = call.db().edit(key, ListValue.class);
            if (list != null) {
                long count = Math.min(pop.count(), list.size());
                call.reply().array(2);
                call.reply().bulk(key);
                take(call, key, list, pop.end(), count);
                call.propagateAs(pop.end().popCommand).with(key).with(count);
                return;
            }
        }
        if (waits) {
            blocking.blockOnKeys(
                    call, pop.firstKey(), pop.keysEnd(), Type.LIST, pop.timeoutMillis());
        } else {
            call.reply().nilArray();
        }
    }

    private static void takeOne(Call call, Bytes key, ListValue list, ListEnd end) {
        list.write(end, 0, 1, call.reply());
        list.drop(end, 1);
        call.db().changed(key, end.popped);
    }

    /** Writes the reply first, so that no element is lost if there is no room for it. */
    private static void take(Call call, Bytes key, ListValue list, ListEnd end, long count) {
        call.reply().array(count);
        list.write(end, 0, count, call.reply());
        list.drop(end, count);
        call.db().changed(key, end.popped, count);
    }
}
