package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.Hold;
import dev.aeloop.server.dispatch.client.Mode;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.command.Flag;
import dev.aeloop.server.dispatch.command.Gate;
import dev.aeloop.server.dispatch.command.KeySpec;
import dev.aeloop.server.dispatch.command.Stage;
import dev.aeloop.server.dispatch.transactions.TransactionCommands;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Snapshot;
import dev.aeloop.server.storage.keyspace.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Postpones a write while a snapshot is too far behind, or has yet to save a large value that the
 * write names. Waiting spares the memory of a copy, and the loop the time to make one.
 */
public final class WriterGate implements Gate {
    private final Dispatcher dispatcher;
    private final TransactionCommands transactions;

    /**
     * In order of arrival, each with the value that it waits for, if it waits for one. A client
     * keeps its place until its write has passed, so that a busier one cannot starve it.
     */
    private final Map<Client, Optional<Value>> line = new LinkedHashMap<>();

    private @Nullable Job job;

    /**
     * Whether a writer waits for the backlog to shrink. Another thread shrinks it at any moment, so
     * later writers go by this too, or one could pass ahead of those that wait.
     */
    private boolean closed;

    public WriterGate(Dispatcher dispatcher, TransactionCommands transactions, Clients clients) {
        this.dispatcher = dispatcher;
        this.transactions = transactions;
        clients.onResetOrClose(line::remove);
    }

    /** The gate slows every request, so it stands only from when it may first have to act. */
    void standIfNeeded(Job running) {
        if (job == null && (running.snapshot.hasLargeValues() || running.isBackedUp())) {
            job = running;
            dispatcher.addGate(Stage.SNAPSHOT, this);
        }
    }

    /** Lets those try again who have nothing more to wait for. */
    void releaseReady() {
        Job running = job;
        if (running != null) {
            running.isAwaited = !line.isEmpty();
        }
        if (running == null || running.isBackedUp()) {
            return;
        }
        closed = false;
        if (line.isEmpty()) {
            return;
        }
        List<Client> ready = new ArrayList<>();
        line.forEach((client, value) -> {
            if (client.isHeld(Hold.THROTTLED) && value.filter(running.encoder::keeps).isEmpty()) {
                ready.add(client);
            }
        });
        ready.forEach(Client::endThrottling);
    }

    void open() {
        if (job != null) {
            job = null;
            closed = false;
            dispatcher.removeGate(this);
            List<Client> all = List.copyOf(line.keySet());
            line.clear();
            all.forEach(Client::endThrottling);
        }
    }

    @Override
    public void check(Call call) {
        Job running = job;
        if (running == null || dispatcher.isBusy() || !call.mayBePostponed()) {
            return;
        }
        Client client = call.client();
        if (client.is(Mode.MULTI)
                ? transactions.involves(
                        call, (command, request) -> stops(running, client, command, request))
                : stops(running, client, call.command(), call.request())) {
            client.throttle();
        } else if (!line.isEmpty()) {
            line.remove(client);
        }
    }

    private boolean stops(Job running, Client client, Command command, Request request) {
        if (!command.has(Flag.WRITE, request) && !command.has(Flag.MAY_REPLICATE, request)) {
            return false;
        }
        closed = closed || running.isBackedUp();
        if (closed) {
            line.put(client, Optional.empty());
            return true;
        }
        if (!running.snapshot.hasLargeValues()
                || !mayNameLargeValue(running.snapshot, client.db(), command, request)) {
            return false;
        }
        for (KeySpec.Key key : command.findKeys(request)) {
            Bytes name = request.get(key.index());
            Value value = running.snapshot.largeValue(client.db(), name);
            if (value != null && !key.use().isReadOnly()) {
                running.snapshot.takeEarly(client.db(), name);
                if (running.encoder.keeps(value)) {
                    line.put(client, Optional.of(value));
                    return true;
                }
            }
        }
        return false;
    }

    /** Spares most writes the garbage of finding their keys, and the loop its collection. */
    private static boolean mayNameLargeValue(
            Snapshot snapshot, Database db, Command command, Request request) {
        if (command.hasMovableKeys() || command.firstKey() == 0) {
            return true;
        }
        int last = command.lastKeyIn(request);
        for (int i = command.firstKey(); i <= last; i += command.keyStep()) {
            if (snapshot.largeValue(db, request.get(i)) != null) {
                return true;
            }
        }
        return false;
    }
}
