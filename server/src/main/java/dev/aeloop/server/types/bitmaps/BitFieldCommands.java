package dev.aeloop.server.types.bitmaps;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS_AND_UPDATES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.VARIES;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.KeySpec;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.types.bitmaps.BitFieldOps.Action;
import java.util.List;

/** Reads and writes integers of any width, at any bit of a string. */
public final class BitFieldCommands implements CommandFamily {
    private final BitFieldOps ops;

    public BitFieldCommands(Config config) {
        ops = new BitFieldOps(config);
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.BITMAP;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add(
                        "bitfield key [GET encoding offset|[OVERFLOW <WRAP|SAT|FAIL>]"
                                + " <SET encoding offset value|INCRBY encoding offset increment>"
                                + " ...]",
                        -2,
                        call -> run(call, true))
                .is(WRITE, DENYOOM)
                .key(1, VARIES)
                .findsKeysBy(BitFieldCommands::findKey)
                .does("Reads, sets and adds to integers of any width within a string.");
        commands.add("bitfield_ro key [GET encoding offset ...]", -2, call -> run(call, false))
                .is(READONLY, FAST)
                .key(1, READS)
                .does("Reads integers of any width within a string.");
    }

    /** Checks every operation before it does any. */
    private void run(Call call, boolean mayWrite) {
        int count = 0;
        long neededBits = 0;
        for (ops.rewind(); ops.next(call); count++) {
            if (ops.action() != Action.GET) {
                neededBits = Math.max(neededBits, ops.endBit());
            }
        }
        if (neededBits > 0 && !mayWrite) {
            throw new CommandException("ERR BITFIELD_RO only supports the GET subcommand");
        }
        call.reply().array(count);
        ops.rewind();
        if (neededBits == 0) {
            read(call);
        } else {
            write(call, neededBits);
        }
    }

    private void read(Call call) {
        StringValue string = call.db().read(call.arg(1), StringValue.class);
        while (ops.next(call)) {
            call.reply().integer(string == null ? 0 : ops.read(string));
        }
    }

    private void write(Call call, long neededBits) {
        StringValue string = Bitmaps.open(call);
        boolean grows = Bits.length(string) < neededBits;
        // Whatever can run out of memory comes before the first write.
        while (ops.next(call)) {
            if (ops.action() != Action.GET) {
                ops.prepare(string);
            }
        }
        Bitmaps.growTo(string, neededBits);
        ops.rewind();
        int changes = 0;
        boolean saturatedDown = false;
        while (ops.next(call)) {
            long old = ops.read(string);
            if (ops.action() == Action.GET) {
                call.reply().integer(old);
            } else if (ops.fails(old)) {
                call.reply().nil();
            } else {
                long value = ops.apply(old);
                if (value != old) {
                    ops.write(string, value);
                }
                saturatedDown |= ops.saturatesDown();
                changes += grows || value != old ? 1 : 0;
                call.reply().integer(ops.action() == Action.SET ? old : value);
            }
        }
        if (grows || changes > 0) {
            call.db().changed(call.arg(1), Bitmaps.SETBIT, Math.max(changes, 1));
            if (saturatedDown) {
                propagateFields(call, string);
            }
        }
    }

    private void propagateFields(Call call, StringValue string) {
        Propagator propagator = call.propagateAs("BITFIELD").with(call.arg(1));
        for (ops.rewind(); ops.next(call); ) {
            if (ops.action() != Action.GET) {
                ops.propagateField(propagator, string);
            }
        }
    }

    /** Finds the key, which is only read if the request has nothing but GET and OVERFLOW. */
    private static List<KeySpec.Key> findKey(Request request) {
        int at = 2;
        while (at < request.count()
                && (request.get(at).is("get") || request.get(at).is("overflow"))) {
            at += request.get(at).is("get") ? 3 : 2;
        }
        return List.of(new KeySpec.Key(1, at == request.count() ? READS : READS_AND_UPDATES));
    }
}
