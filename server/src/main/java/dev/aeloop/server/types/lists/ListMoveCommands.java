package dev.aeloop.server.types.lists;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.BLOCKING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSERTS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.TAKES_FROM;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.blocking.BlockSpec;
import dev.aeloop.server.dispatch.blocking.Blocking;
import dev.aeloop.server.dispatch.blocking.Timeouts;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Type;
import java.util.List;

/** Moves an element from one list to another, blocking until there is one if asked to. */
public final class ListMoveCommands implements CommandFamily {
    private final Blocking blocking;

    public ListMoveCommands(Blocking blocking) {
        this.blocking = blocking;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.LIST;
    }

    @Override
    public void declare(Declarer commands) {
        String arguments = "source destination <LEFT|RIGHT> <LEFT|RIGHT>";
        declareMove(commands, "lmove " + arguments, 5, this::lmove)
                .does("Moves an element from an end of one list to an end of another.");
        declareMove(commands, "blmove " + arguments + " timeout", 6, this::blmove)
                .is(BLOCKING)
                .does("Moves an element from one list to another, or waits for one.");
        declareMove(commands, "rpoplpush source destination", 3, this::rpoplpush)
                .does("Moves the tail of one list to the head of another.");
        declareMove(commands, "brpoplpush source destination timeout", 4, this::brpoplpush)
                .is(BLOCKING)
                .does("Moves the tail of one list to the head of another, or waits for one.");
    }

    private static Command declareMove(
            Declarer commands, String usage, int arity, Command.Handler handler) {
        return commands.add(usage, arity, handler)
                .is(WRITE, DENYOOM)
                .key(1, TAKES_FROM)
                .key(2, INSERTS);
    }

    private void lmove(Call call) {
        if (!move(call, ListEnd.parse(call.arg(3)), ListEnd.parse(call.arg(4)))) {
            call.reply().nil();
        }
    }

    private void rpoplpush(Call call) {
        if (!move(call, ListEnd.RIGHT, ListEnd.LEFT)) {
            call.reply().nil();
        }
    }

    private void blmove(Call call) {
        ListEnd from = ListEnd.parse(call.arg(3));
        ListEnd to = ListEnd.parse(call.arg(4));
        long timeoutMillis = Timeouts.seconds(call, 5);
        if (move(call, from, to)) {
            call.propagateAs("LMOVE")
                    .with(call.arg(1))
                    .with(call.arg(2))
                    .with(from.name())
                    .with(to.name());
        } else {
            waitForSource(call, timeoutMillis);
        }
    }

    private void brpoplpush(Call call) {
        long timeoutMillis = Timeouts.seconds(call, 3);
        if (move(call, ListEnd.RIGHT, ListEnd.LEFT)) {
            call.propagateAs("RPOPLPUSH").with(call.arg(1)).with(call.arg(2));
        } else {
            waitForSource(call, timeoutMillis);
        }
    }

    private void waitForSource(Call call, long timeoutMillis) {
        if (call.mayBlock()) {
            blocking.block(call, new BlockSpec(List.of(call.arg(1)), Type.LIST, timeoutMillis));
        } else {
            call.reply().nil();
        }
    }

    /** Moves an element and replies with it, if there is one. */
    private boolean move(Call call, ListEnd from, ListEnd to) {
        Database db = call.db();
        ListValue source = db.edit(call.arg(1), ListValue.class);
        if (source == null) {
            return false;
        }
        Bytes element = source.peek(from);
        call.reply().bulk(element);
        ListValue target = db.editOrCreate(call.arg(2), Type.LIST, ListValue.class);
        // The push comes first, so that the element is not lost if there is no room for it.
        if (target != source || from != to) {
            target.push(to, element);
            source.drop(from, 1);
        }
        db.changed(call.arg(2), to.pushed, 0);
        db.changed(call.arg(1), from.popped);
        return true;
    }
}
