package dev.aeloop.server.durability.replication;

import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.resp.ProtocolException;
import dev.aeloop.server.base.resp.ReplyParser;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RequestParser;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.stats.ServerStats;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandTable;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.command.InternalCaller;
import dev.aeloop.server.dispatch.command.RenamedCommandResolver;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.Prefetcher;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Replica side: applies the primary's stream of commands. A command enters the backlog, and so
 * advances the offset, only once it has taken effect.
 */
final class ReplicationApplier {
    private static final int MAX_NAME_BYTES = 64;

    private final CommandTable commands;
    private final RenamedCommandResolver names;
    private final Keyspace keyspace;
    private final PropagationErrors failures;
    private final Clock clock;
    private final ServerStats serverStats;
    private final Propagator propagator;
    private final Dispatcher dispatcher;
    private final ReplicationState replicationState;
    private final Client client;
    private final InternalCaller caller;
    private final Runnable acknowledge;
    private final Prefetcher prefetcher;
    private final RequestParser parser = new RequestParser(Long.MAX_VALUE);

    /**
     * The bytes of an unfinished transaction, or of the hint before a renamed command. They are not
     * in the offset yet, so the primary sends them again if the link breaks.
     */
    private final RespWriter transaction = new RespWriter();

    /** The names of the commands that the transaction has queued. */
    private final List<String> queued = new ArrayList<>();

    ReplicationApplier(
            CoreServices core,
            ReplicationState replicationState,
            Client client,
            RenamedCommandResolver.Author author,
            Runnable acknowledge) {
        this.replicationState = replicationState;
        this.client = client;
        this.acknowledge = acknowledge;
        commands = core.commands();
        names = new RenamedCommandResolver(commands, author);
        keyspace = core.keyspace();
        failures = new PropagationErrors(core);
        clock = core.clock();
        serverStats = core.stats();
        propagator = core.propagator();
        dispatcher = core.dispatcher();
        caller = new InternalCaller(core.commands(), dispatcher, client);
        prefetcher = new Prefetcher(core.keyspace());
    }

    int database() {
        return client.db().id();
    }

    /** Returns the offset that has been read, which includes an unfinished transaction. */
    long readOffset() {
        return replicationState.offset() + transaction.size();
    }

    /** Returns the length of an incomplete command, as far as it is known. */
    int expectedBytes() {
        return client.progress().expectedBytes();
    }

    /**
     * Applies the complete commands in {@code input}.
     *
     * @throws IOException if a command was not applied, or only in part; neither it nor its
     *     transaction has then entered the backlog
     */
    @SuppressWarnings("ByteBufferBackingArray") // A connection's buffers are whole arrays.
    void receive(ByteBuffer input) throws IOException {
        client.markActive(clock.update());
        try {
            int count;
            do {
                count =
                        parser.parse(
                                input.array(), input.position(), input.limit(), client.progress());
                lookAhead(count);
                for (int i = 0; i < count && client.canRun(); i++) {
                    Request request = parser.request(i);
                    keyspace.reclaimForReplay(
                            (long) transaction.size() + request.end() - input.position());
                    run(request);
                    record(input.array(), input.position(), request.end() - input.position());
                    input.position(request.end());
                }
            } while (count > 0 && client.canRun());
        } catch (ProtocolException e) {
            throw new IOException("its stream is damaged: " + e.getMessage(), e);
        } catch (OutOfMemoryError e) {
            throw new IOException("out of memory", e);
        } finally {
            parser.release();
        }
    }

    private void lookAhead(int count) {
        for (int i = 0; i < count; i++) {
            if (parser.request(i).count() > 1) {
                prefetcher.add(parser.request(i).get(1));
            }
        }
        prefetcher.fetch(client.db());
    }

    private void run(Request sent) throws IOException {
        if (sent.count() == 0) {
            return;
        }
        Request request = names.resolve(sent);
        Command command = commands.findByOriginalName(request);
        String name = command == null ? request.get(0).prefix(MAX_NAME_BYTES) : command.name();
        if (name.equals("replconf")) {
            acknowledge.run();
            return;
        }
        // Even if errors are ignored, later commands must not run in the wrong database.
        if (name.equals("select") && !namesDatabase(request)) {
            throw new IOException("it uses more databases than this server has");
        }
        boolean wasQueueing = client.is(ClientFlag.MULTI);
        long errors = serverStats.errorCount();
        RespWriter reply = call(command, request);
        String error = ReplyParser.errorAt(reply, 0);
        if (error != null) {
            failures.handle(name, error);
        } else if (wasQueueing && client.is(ClientFlag.MULTI)) {
            queued.add(name);
        } else if (wasQueueing && serverStats.errorCount() != errors) {
            failures.handleTransaction(queued, reply);
        }
        if (wasQueueing && !client.is(ClientFlag.MULTI)) {
            queued.clear();
        }
    }

    private boolean namesDatabase(Request select) {
        if (select.count() != 2 || !Integers.isLong(select.get(1))) {
            return false;
        }
        long id = Integers.parse(select.get(1));
        return id >= 0 && id < keyspace.databaseCount();
    }

    private RespWriter call(@Nullable Command command, Request request) throws IOException {
        long faults = dispatcher.failureCount();
        RespWriter reply;
        propagator.setReplaying(true);
        try {
            reply = caller.call(command, request);
        } finally {
            propagator.setReplaying(false);
        }
        if (dispatcher.failureCount() != faults || propagator.isAbandoned()) {
            throw new IOException("one of its commands could not be run here");
        }
        return reply;
    }

    private void record(byte[] bytes, int from, int length) {
        boolean unfinished = client.is(ClientFlag.MULTI) || names.hasHint();
        if (!unfinished && transaction.size() == 0) {
            replicationState.append(bytes, from, length);
            return;
        }
        transaction.raw(bytes, from, length);
        if (!unfinished) {
            replicationState.append(transaction.bytes(), 0, transaction.size());
            transaction.clear();
        }
    }
}
