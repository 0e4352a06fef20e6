package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.HoldReason;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CheckStage;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandCheck;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.metadata.KeySpec;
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
public final class SnapshotBackpressure implements CommandCheck {
    private final Dispatcher dispatcher;
    private final TransactionCommands transactions;

    /**
     * The postponed clients in order of arrival, each with the large value that it waits for, if
     * any. A client keeps its place until its write has run, so that a busier one cannot starve it.
     */
    private final Map<Client, Optional<Value>> waiters = new LinkedHashMap<>();

    private @Nullable SnapshotJob job;

    /**
     * Whether writes wait for the sink to drain. Another thread drains it at any moment, so this
     * stays set until the waiters are released; otherwise a later write could overtake them.
     */
    private boolean blocksAllWrites;

    public SnapshotBackpressure(
            Dispatcher dispatcher, TransactionCommands transactions, Clients clients) {
        this.dispatcher = dispatcher;
        this.transactions = transactions;
        clients.onResetOrClose(waiters::remove);
    }

    /**
     * Installs this check once it may have to postpone a write, and no sooner, since it slows every
     * request.
     */
    void installIfNeeded(SnapshotJob running) {
        if (job == null && (running.snapshot.hasLargeValues() || running.isBackedUp())) {
            job = running;
            dispatcher.addCheck(CheckStage.SNAPSHOT, this);
        }
    }

    /** Resumes the clients that have nothing more to wait for. */
    void releaseReady() {
        SnapshotJob running = job;
        if (running != null) {
            running.isAwaited = !waiters.isEmpty();
        }
        if (running == null || running.isBackedUp()) {
            return;
        }
        blocksAllWrites = false;
        if (waiters.isEmpty()) {
            return;
        }
        List<Client> ready = new ArrayList<>();
        waiters.forEach((client, value) -> {
            if (client.isHeld(HoldReason.THROTTLED)
                    && value.filter(running.encoder::isDeferred).isEmpty()) {
                ready.add(client);
            }
        });
        ready.forEach(Client::endThrottling);
    }

    void uninstall() {
        if (job != null) {
            job = null;
            blocksAllWrites = false;
            dispatcher.removeCheck(this);
            List<Client> all = List.copyOf(waiters.keySet());
            waiters.clear();
            all.forEach(Client::endThrottling);
        }
    }

    @Override
    public void check(Call call) {
        SnapshotJob running = job;
        if (running == null || dispatcher.isBusy() || !call.mayBePostponed()) {
            return;
        }
        Client client = call.client();
        if (client.is(ClientFlag.MULTI)
                ? transactions.involves(
                        call, (command, request) -> mustWait(running, client, command, request))
                : mustWait(running, client, call.command(), call.request())) {
            client.throttle();
        } else if (!waiters.isEmpty()) {
            waiters.remove(client);
        }
    }

    private boolean mustWait(SnapshotJob running, Client client, Command command, Request request) {
        if (!command.has(CommandFlag.WRITE, request)
                && !command.has(CommandFlag.MAY_REPLICATE, request)) {
            return false;
        }
        blocksAllWrites = blocksAllWrites || running.isBackedUp();
        if (blocksAllWrites) {
            waiters.put(client, Optional.empty());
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
                running.snapshot.saveEarly(client.db(), name);
                if (running.encoder.isDeferred(value)) {
                    waiters.put(client, Optional.of(value));
                    return true;
                }
            }
        }
        return false;
    }

    /**
     * A quick test that allocates nothing, so that most writes skip {@code findKeys} and its
     * garbage.
     */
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
