package dev.aeloop.server.features.admin;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandTips.ALL_SUCCEED;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;
import static dev.aeloop.server.dispatch.metadata.CommandTips.SPECIAL_REPLY;
import static dev.aeloop.server.dispatch.metadata.CommandTips.TO_ALL_SHARDS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSPECTS;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyDetails;
import dev.aeloop.server.storage.keyspace.Keyspace;

/** The MEMORY subcommands. A figure that Redis has and this server does not measure is left out. */
public final class MemoryCommands implements CommandFamily {
    private static final long MB = 1 << 20;

    private final Keyspace keyspace;

    public MemoryCommands(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SERVER;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("memory|usage key [SAMPLES count]", -3, this::usage)
                .is(READONLY)
                .key(2, INSPECTS)
                .does("Estimates the bytes that a key and its value take.");
        commands.add("memory|stats", 2, this::stats)
                .hints(RANDOM_OUTPUT, TO_ALL_SHARDS, SPECIAL_REPLY)
                .does("Returns figures on the memory in use.");
        commands.add("memory|doctor", 2, this::doctor)
                .hints(RANDOM_OUTPUT, TO_ALL_SHARDS, SPECIAL_REPLY)
                .does("Says in words how much memory is in use, and how much is left.");
        commands.add("memory|malloc-stats", 2, this::mallocStats)
                .hints(RANDOM_OUTPUT, TO_ALL_SHARDS, SPECIAL_REPLY)
                .does("Reports the sizes of the native slabs and of the Java heap.");
        commands.add("memory|purge", 2, call -> call.reply().ok())
                .hints(TO_ALL_SHARDS, ALL_SUCCEED)
                .does("Does nothing: the server returns free slabs by itself.");
    }

    /** Every value keeps count of its own size, so there is nothing to sample. */
    private void usage(Call call) {
        for (int i = 3; i < call.count(); i += 2) {
            if (!call.arg(i).is("samples") || call.longArg(i + 1) < 0) {
                throw Errors.syntax();
            }
        }
        KeyDetails details = call.db().details(call.arg(2), Access.PEEK);
        if (details == null) {
            call.reply().nil();
        } else {
            call.reply().integer(details.memoryBytes());
        }
    }

    private void stats(Call call) {
        long keys = keyCount();
        long bytes = keyspace.memoryBytes();
        RespWriter reply = call.reply();
        reply.map(6);
        reply.field("total.allocated").integer(bytes);
        reply.field("keys.count").integer(keys);
        reply.field("keys.bytes-per-key").integer(keys == 0 ? 0 : bytes / keys);
        reply.field("slabs.allocated").integer(keyspace.slabBytes());
        reply.field("heap.used").integer(heapUsedBytes());
        reply.field("heap.max").integer(Runtime.getRuntime().maxMemory());
    }

    private void doctor(Call call) {
        call.reply()
                .verbatim(
                        """
                        The keys number %s and take %s MB.
                        Small keys and strings are in native slabs, which hold %s MB.
                        Everything else is on the Java heap, where %s of at most %s MB are in use, \
                        garbage included. The JVM option -Xmx sets that limit.
                        """
                                .formatted(
                                        keyCount(),
                                        keyspace.memoryBytes() / MB,
                                        keyspace.slabBytes() / MB,
                                        heapUsedBytes() / MB,
                                        Runtime.getRuntime().maxMemory() / MB));
    }

    private void mallocStats(Call call) {
        call.reply()
                .verbatim(
                        """
                        Slabs: %s bytes
                        Heap used: %s bytes
                        Heap committed: %s bytes
                        """
                                .formatted(
                                        keyspace.slabBytes(),
                                        heapUsedBytes(),
                                        Runtime.getRuntime().totalMemory()));
    }

    private long keyCount() {
        return keyspace.databases().stream().mapToLong(Database::size).sum();
    }

    private static long heapUsedBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
