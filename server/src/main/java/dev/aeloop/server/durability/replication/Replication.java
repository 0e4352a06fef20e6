package dev.aeloop.server.durability.replication;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.dispatch.pause.ClientPause;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.durability.persistence.Persistence;
import dev.aeloop.server.features.scripting.FunctionLibraries;
import dev.aeloop.server.net.tls.TlsConnector;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts replication together, and gives its parts their turns. */
public final class Replication {
    private final CoreServices core;
    private final Persistence persistence;
    private final ReplicationState history;
    private final ReplicationFeed recorder;
    private final ConnectedReplicas replicas;
    private final ReplicationRole role;
    private final FullSyncSender fullSyncs;
    private final Failover failover;
    private final WaitCommands waits;
    private final ClientPause clientPause;
    private final ClientPause shutdownPause;
    private @Nullable Runnable afterCatchingUp;
    private boolean wantsAcks;
    private long lastPingNanos;
    private long lastReplicaNanos;

    /**
     * @param formats makes formats that share nothing, for a thread of their own
     * @param clientPause is CLIENT PAUSE's, under which not even a primary may change the data
     */
    public Replication(
            CoreServices core,
            Persistence persistence,
            FunctionLibraries libraries,
            Supplier<RdbCodecs> formats,
            ClientPause clientPause) {
        this.core = core;
        this.persistence = persistence;
        this.clientPause = clientPause;
        Config config = core.config();
        history = new ReplicationState(core.keyspace().random());
        recorder = new ReplicationFeed(core.propagator(), history);
        replicas = new ConnectedReplicas(core, history);
        var dialer = new TlsConnector(core.loop(), config);
        var syncStorage = new FullSyncPersistence(core, persistence);
        PrimaryLink.Factory upstreams =
                (database, listener) ->
                        new PrimaryLink(
                                core,
                                persistence,
                                syncStorage,
                                history,
                                formats,
                                clientPause,
                                database,
                                listener);
        role =
                new ReplicationRole(
                        core,
                        syncStorage,
                        history,
                        recorder,
                        replicas,
                        libraries,
                        upstreams,
                        dialer);
        fullSyncs = new FullSyncSender(core, persistence, history, replicas, role::streamDatabase);
        failover = new Failover(core, history, replicas, role);
        waits = new WaitCommands(core, persistence, replicas, role);
        shutdownPause = ClientPause.ofEveryone(core);
        var syncs = new SyncCommands(core, history, replicas, role, failover, libraries);
        var roles = new RoleCommands(config, history, replicas, role, failover);
        List.of(syncs, roles, failover, waits).forEach(core.commands()::add);
        core.debug().add(roles::declareDebug);

        var gate = new ReplicationChecks(core, role, replicas);
        role.onChange(gate::update);
        config.onChange(Settings.MIN_REPLICAS_TO_WRITE, gate::update);
        config.onChange(Settings.MIN_REPLICAS_MAX_LAG, gate::update);
        gate.update();
        config.onChange(Settings.REPLICAOF, role::applySetting);
        config.onChange(Settings.REPLICA_IGNORE_MAXMEMORY, this::applyEvictionSetting);
        applyEvictionSetting();
        persistence.supplyAuxFields(
                () -> role.markPosition().map(ReplicationPosition::auxFields).orElse(Map.of()));
        // Until the role is known, an expiry could be neither left to a primary nor passed on.
        core.keyspace().expiry().keepExpiredKeys(this, true);

        Info info = core.info();
        info.add(Info.Section.REPLICATION, roles::describe);
        info.add(Info.Section.PERSISTENCE, roles::describeLoading);
        info.add(Info.Section.STATS, syncs::describe);
        info.add(Info.Section.STATS, this::describeTraffic);
        info.add(
                Info.Section.MEMORY,
                out -> out.add("mem_total_replication_buffers", history.backlogBytes()));
        info.onReset(syncs::resetStatistics);
        info.onReset(replicas::resetStatistics);
        info.onReset(role::resetStatistics);
        core.cron().everySecond("replication", this::everySecond);
    }

    /** Sets what stops the server at once, for {@code propagation-error-behavior panic}. */
    public void onPanic(Runnable stopServer) {
        role.onPanic(stopServer);
    }

    /** Takes up the configured role, once the data has been loaded. */
    public void start() {
        role.start(
                ReplicationPosition.fromAuxFields(
                        persistence.loadedAuxFields(), core.keyspace().databaseCount()));
        core.keyspace().expiry().keepExpiredKeys(this, false);
        if (!role.isReplica() && history.backlog() != null) {
            removeExpiredKeys();
        }
        lastReplicaNanos = core.loop().nanoTime();
    }

    /** Has to run after the log has been written, and before the loop flushes. */
    public void beforeSleep() {
        if (recorder.takeMissedChange()) {
            discardBacklog("a change could not be sent");
        }
        PrimaryLink upstream = role.link();
        if (upstream != null) {
            upstream.beforeSleep();
        }
        wantsAcks = (waits.poll() || wantsAcks) && !replicas.all().isEmpty();
        // The offset stands still while writes are paused.
        if (wantsAcks && !isHandingOver() && !clientPause.isActive()) {
            wantsAcks = false;
            recorder.sendControlCommand("REPLCONF", "GETACK", "*");
        }
        if (!core.dispatcher().isBusy()) {
            failover.poll();
            beginFullSync();
            if (afterCatchingUp != null && !hasLaggingReplicas()) {
                Runnable next = afterCatchingUp;
                afterCatchingUp = null;
                core.loop().execute(next);
            }
        }
        boolean more = !fullSyncs.isIdle() && fullSyncs.send();
        more |= replicas.sendStream();
        if (more) {
            // If the flush empties a queue, no event will say that it has room again.
            core.loop().after(Duration.ZERO, () -> {});
        }
    }

    /** Tells whether an online replica has yet to acknowledge some of the stream. */
    public boolean hasLaggingReplicas() {
        return replicas.countOnline(this::lags) > 0;
    }

    public int onlineReplicaCount() {
        return replicas.countOnline(replica -> true);
    }

    /** Says of each replica that {@link #hasLaggingReplicas} counts how far behind it is. */
    public List<String> describeLaggingReplicas() {
        return replicas.all().stream()
                .filter(replica -> replica.isOnline() && lags(replica))
                .map(replica ->
                        "%s:%s is %s bytes behind"
                                .formatted(
                                        replica.host,
                                        replica.port,
                                        history.offset() - Math.max(replica.ackedOffset, 0)))
                .toList();
    }

    private boolean lags(ConnectedReplica replica) {
        return replica.usesPsync && replica.ackedOffset < history.offset();
    }

    /** Postpones writes until {@link #resumeWrites}, and runs a task once no replica lags. */
    public void awaitLaggingReplicas(Runnable then) {
        recorder.sendControlCommand(
                "REPLCONF", "GETACK", "*"); // Or they would answer only within a second.
        shutdownPause.begin();
        afterCatchingUp = then;
    }

    public void resumeWrites() {
        afterCatchingUp = null;
        shutdownPause.end();
    }

    public void close() {
        role.disconnect();
        fullSyncs.close();
    }

    /** The file's expired keys were loaded only so that replicas could be told to delete them. */
    private void removeExpiredKeys() {
        Keyspace keyspace = core.keyspace();
        long before = keyspace.statistics().expiredCount();
        core.clock().update();
        boolean more;
        do {
            more = keyspace.activeExpireStep();
        } while (more);
        persistence.noteExpiredAtLoad(keyspace.statistics().expiredCount() - before);
    }

    private void applyEvictionSetting() {
        core.keyspace()
                .expiry()
                .setReplicaEvicts(!core.config().get(Settings.REPLICA_IGNORE_MAXMEMORY));
    }

    private boolean isHandingOver() {
        return failover.isRunning() || shutdownPause.isActive();
    }

    private void beginFullSync() {
        if (!replicas.hasWaiting() || role.isStale()) {
            return;
        }
        List<ConnectedReplica> due = fullSyncs.dueReplicas();
        if (!due.isEmpty()) {
            if (!role.isReplica()) {
                recorder.start();
            }
            fullSyncs.begin(due);
        }
    }

    private void everySecond() {
        Config config = core.config();
        role.everySecond();
        replicas.dropTimedOut();
        fullSyncs.keepWaitersAlive();
        if (role.isReplica() || !replicas.all().isEmpty() || history.backlog() == null) {
            lastReplicaNanos = core.loop().nanoTime();
        }
        int ttlSeconds = config.get(Settings.REPL_BACKLOG_TTL);
        if (history.backlog() != null
                && ttlSeconds > 0
                && replicas.secondsSince(lastReplicaNanos) > ttlSeconds) {
            discardBacklog("the backlog has expired");
        }
        if (replicas.all().isEmpty()) {
            lastPingNanos = core.loop().nanoTime();
        } else if (!isHandingOver()
                && replicas.secondsSince(lastPingNanos)
                        >= config.get(Settings.REPL_PING_REPLICA_PERIOD)) {
            lastPingNanos = core.loop().nanoTime();
            recorder.sendControlCommand("PING");
        }
    }

    private void discardBacklog(String reason) {
        recorder.stop();
        history.discardBacklog();
        replicas.dropAll(reason);
    }

    private void describeTraffic(InfoFields out) {
        out.add("total_net_repl_input_bytes", role.inputBytes())
                .add("total_net_repl_output_bytes", replicas.outputBytes());
    }
}
