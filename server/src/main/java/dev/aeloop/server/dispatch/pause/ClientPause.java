package dev.aeloop.server.dispatch.pause;

import dev.aeloop.server.dispatch.blocking.Blocking;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.client.HoldReason;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CheckStage;
import dev.aeloop.server.dispatch.command.CommandCheck;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.dispatch.transactions.TransactionCommands;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Postpones the commands that could change the data, or all commands, for CLIENT PAUSE, FAILOVER
 * and SHUTDOWN. No key is removed by expiry meanwhile.
 */
public final class ClientPause implements CommandCheck {

    private final Keyspace keyspace;
    private final Dispatcher dispatcher;
    private final TransactionCommands transactions;
    private final Blocking blocking;
    private final boolean onlyOfSockets;
    private final Set<Client> postponed = new LinkedHashSet<>();
    private boolean active;
    private boolean pausesReads;
    private boolean keptBlocked;

    private ClientPause(CoreServices core, boolean onlyOfSockets) {
        this.onlyOfSockets = onlyOfSockets;
        keyspace = core.keyspace();
        dispatcher = core.dispatcher();
        transactions = core.transactions();
        blocking = core.blocking();
        core.clients().onResetOrClose(postponed::remove);
    }

    /** Returns a pause that lets the embedding application's calls through. */
    public static ClientPause ofSockets(CoreServices core) {
        return new ClientPause(core, /* onlyOfSockets= */ true);
    }

    /**
     * Returns a pause that refuses the embedding application's calls, which cannot be postponed.
     */
    public static ClientPause ofEveryone(CoreServices core) {
        return new ClientPause(core, /* onlyOfSockets= */ false);
    }

    public boolean isActive() {
        return active;
    }

    public void begin() {
        active = true;
        keyspace.expiry().keepExpiredKeys(this, true);
        dispatcher.addCheck(CheckStage.PAUSE, this);
    }

    /** Postpones reads too, until the {@link #end}. */
    public void pauseAll() {
        pausesReads = true;
    }

    public void end() {
        active = false;
        pausesReads = false;
        keyspace.expiry().keepExpiredKeys(this, false);
        dispatcher.removeCheck(this);
        postponed.forEach(client -> client.release(HoldReason.PAUSED));
        postponed.clear();
        if (keptBlocked) {
            keptBlocked = false;
            blocking.retryAll();
        }
    }

    /**
     * A request that joined a cross-client batch before the pause began still runs, in that tick.
     */
    @Override
    public void check(Call call) {
        if (!covers(call)) {
            return;
        }
        if (call.mayBePostponed()) {
            call.client().hold(HoldReason.PAUSED);
            postponed.add(call.client());
        } else if (call.isRetry()) {
            call.markBlocked();
            keptBlocked = true;
        } else if (!onlyOfSockets && !call.client().hasSocket()) {
            throw new CommandException("ERR writes are on hold until the replicas have caught up");
        }
    }

    private boolean covers(Call call) {
        if (pausesReads) {
            // Replicas must still acknowledge, since a pause often waits for them to catch up.
            return !call.client().is(ClientFlag.REPLICA)
                    || !call.command().name().equals("replconf");
        }
        return transactions.involves(call, CommandFlag.WRITE)
                || transactions.involves(call, CommandFlag.MAY_REPLICATE);
    }
}
