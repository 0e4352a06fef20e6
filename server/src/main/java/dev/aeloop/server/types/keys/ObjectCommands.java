package dev.aeloop.server.types.keys;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSPECTS;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.KeyDetails;
import dev.aeloop.server.storage.keyspace.LruLfu;
import java.util.function.BiConsumer;

/** OBJECT, which describes how a key is stored without updating its LRU or LFU data. */
public final class ObjectCommands implements CommandFamily {
    @Override
    public CommandGroup group() {
        return CommandGroup.GENERIC;
    }

    @Override
    public void declare(Declarer commands) {
        add(commands, "encoding", (key, reply) -> reply.bulk(key.encoding()))
                .does("Names the form in which a value is stored.");
        add(
                        commands,
                        "freq",
                        (key, reply) ->
                                reply.integer(
                                        kept(key.frequency(), "not selected, access frequency")))
                .does("Returns a key's logarithmic count of uses, under an LFU policy.");
        add(
                        commands,
                        "idletime",
                        (key, reply) ->
                                reply.integer(kept(key.idleSeconds(), "selected, idle time")))
                .does("Returns the seconds since a key was last used.");
        add(commands, "refcount", (unused, reply) -> reply.integer(1))
                .does("Counts the keys that share a value, which is always 1.");
    }

    private static Command add(
            Declarer commands, String name, BiConsumer<KeyDetails, RespWriter> answer) {
        return commands.add("object|" + name + " key", 3, call -> inspect(call, answer))
                .is(READONLY)
                .key(2, INSPECTS)
                .hints(RANDOM_OUTPUT);
    }

    private static void inspect(Call call, BiConsumer<KeyDetails, RespWriter> answer) {
        KeyDetails details = call.db().details(call.arg(2), Access.INSPECT_QUIETLY);
        if (details == null) {
            call.reply().nil();
        } else {
            answer.accept(details, call.reply());
        }
    }

    private static long kept(long figure, String whyNot) {
        if (figure == LruLfu.UNKNOWN) {
            throw new CommandException(
                    "ERR An LFU maxmemory policy is "
                            + whyNot
                            + " not tracked. Please note that when switching between policies at runtime LRU"
                            + " and LFU data will take some time to adjust.");
        }
        return figure;
    }
}
