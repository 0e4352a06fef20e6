package dev.aeloop.server.durability.replication;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.stats.Fields;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.dispatch.core.Core;
import dev.aeloop.server.dispatch.core.Standstill;
import dev.aeloop.server.durability.persistence.Persistence;
import dev.aeloop.server.features.scripting.Libraries;
import dev.aeloop.server.net.tls.Dialer;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.Formats;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts replication together, and gives its parts their turns. */
public final class Replication {
    private final Core core;
    private final Persistence persistence;
    private final History history;
    private final Recorder recorder;
    private final Replicas replicas;
    private final Role role;
    private final FullSyncs fullSyncs;
    private final Failover failover;
    private final WaitCommands waits;
    private final Standstill clientPause;
    private final Standstill lastWrites;
    private @Nullable Runnable afterCatchingUp;
    private boolean wantsAcks;
    private long lastPingNanos;
    private long lastReplicaNanos;

    /**
     * @param formats makes formats that share nothing, for a thread of their own
     * @param clientPause is CLIENT PAUSE's, under which not even a primary may change the data
     */
    public Replication(
            Core core,
            Persistence persistence,
            Libraries libraries,
            Supplier<Formats> formats,
            Standstill clientPause) {
        this.core = core;
        this.persistence = persistence;
        this.clientPause = clientPause;
        Config config = core.config();
        history = new History(core.keyspace().random());
        recorder = new Recorder(core.journal(), history);
        replicas = new Replicas(core, history);
        var dialer = new Dialer(core.loop(), config);
        var syncStorage = new SyncStorage(core, persistence);
        Upstream.Maker upstreams =
                (database, listener) ->
                        new Upstream(
                                core,
                                persistence,
                                syncStorage,
                                history,
                                formats,
                                clientPause,
                                database,
                                listener);
        role =
                new Role(
                        core,
                        syncStorage,
                        history,
                        recorder,
                        replicas,
                        libraries,
                        upstreams,
                        dialer);
        fullSyncs = new FullSyncs(core, persistence, history, replicas, role::streamDatabase);
        failover = new Failover(core, history, replicas, role);
        waits = new WaitCommands(core, persistence, replicas, role);
        lastWrites = Standstill.ofEveryone(core);
        var syncs = new SyncCommands(core, history, replicas, role, failover, libraries);
        var roles = new RoleCommands(config, history, replicas, role, failover);
        List.of(syncs, roles, failover, waits).forEach(core.commands()::add);
        core.debug().add(roles::declareDebug);

        var gate = new RoleGate(core, role, replicas);
        role.onChange(gate::follow);
        config.onChange(Settings.MIN_REPLICAS_TO_WRITE, gate::follow);
        config.onChange(Settings.MIN_REPLICAS_MAX_LAG, gate::follow);
        gate.follow();
        config.onChange(Settings.REPLICAOF, role::followSetting);
        config.onChange(Settings.REPLICA_IGNORE_MAXMEMORY, this::followEvictionSetting);
        followEvictionSetting();
        persistence.annotateSnapshots(
                () -> role.markPosition().map(Position::notes).orElse(Map.of()));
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
        role.start(Position.in(persistence.loadedNotes(), core.keyspace().databaseCount()));
        core.keyspace().expiry().keepExpiredKeys(this, false);
        if (!role.isReplica() && history.backlog() != null) {
            removeExpiredKeys();
        }
        lastReplicaNanos = core.loop().nanoTime();
    }

    /** Has to run after the log has been written, and before the loop flushes. */
    public void beforeSleep() {
        if (recorder.takeMissed()) {
            forgetHistory("a change could not be sent");
        }
        Upstream upstream = role.upstream();
        if (upstream != null) {
            upstream.beforeSleep();
        }
        wantsAcks = (waits.poll() || wantsAcks) && !replicas.all().isEmpty();
        // The offset stands still while writes are paused.
        if (wantsAcks && !isHandingOver() && !clientPause.isActive()) {
            wantsAcks = false;
            recorder.signal("REPLCONF", "GETACK", "*");
        }
        if (!core.dispatcher().isBusy()) {
            failover.poll();
            beginFullSync();
            if (afterCatchingUp != null && !hasLaggards()) {
                Runnable next = afterCatchingUp;
                afterCatchingUp = null;
                core.loop().execute(next);
            }
        }
        boolean more = !fullSyncs.isIdle() && fullSyncs.feed();
        more |= replicas.feed();
        if (more) {
            // If the flush empties a queue, no event will say that it has room again.
            core.loop().after(Duration.ZERO, () -> {});
        }
    }

    /** Tells whether an online replica has yet to acknowledge some of the stream. */
    public boolean hasLaggards() {
        return replicas.countOnline(this::lags) > 0;
    }

    public int onlineReplicaCount() {
        return replicas.countOnline(replica -> true);
    }

    /** Says of each replica that {@link #hasLaggards} counts how far behind it is. */
    public List<String> laggards() {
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

    private boolean lags(Replica replica) {
        return replica.acknowledges && replica.ackedOffset < history.offset();
    }

    /** Postpones writes until {@link #resumeWrites}, and runs a task once no replica lags. */
    public void awaitLaggards(Runnable then) {
        recorder.signal("REPLCONF", "GETACK", "*"); // Or they would answer only within a second.
        lastWrites.begin();
        afterCatchingUp = then;
    }

    public void resumeWrites() {
        afterCatchingUp = null;
        lastWrites.end();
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
            more = keyspace.expireSome();
        } while (more);
        persistence.noteExpiredAtLoad(keyspace.statistics().expiredCount() - before);
    }

    private void followEvictionSetting() {
        core.keyspace()
                .expiry()
                .setReplicaEvicts(!core.config().get(Settings.REPLICA_IGNORE_MAXMEMORY));
    }

    private boolean isHandingOver() {
        return failover.isRunning() || lastWrites.isActive();
    }

    private void beginFullSync() {
        if (!replicas.hasWaiting() || role.isStale()) {
            return;
        }
        List<Replica> due = fullSyncs.due();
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
        replicas.dropSilent();
        fullSyncs.keepWaitersAlive();
        if (role.isReplica() || !replicas.all().isEmpty() || history.backlog() == null) {
            lastReplicaNanos = core.loop().nanoTime();
        }
        int ttlSeconds = config.get(Settings.REPL_BACKLOG_TTL);
        if (history.backlog() != null
                && ttlSeconds > 0
                && replicas.secondsSince(lastReplicaNanos) > ttlSeconds) {
            forgetHistory("the backlog has expired");
        }
        if (replicas.all().isEmpty()) {
            lastPingNanos = core.loop().nanoTime();
        } else if (!isHandingOver()
                && replicas.secondsSince(lastPingNanos)
                        >= config.get(Settings.REPL_PING_REPLICA_PERIOD)) {
            lastPingNanos = core.loop().nanoTime();
            recorder.signal("PING");
        }
    }

    private void forgetHistory(String reason) {
        recorder.stop();
        history.forget();
        replicas.dropAll(reason);
    }

    private void describeTraffic(Fields out) {
        out.add("total_net_repl_input_bytes", role.inputBytes())
                .add("total_net_repl_output_bytes", replicas.outputBytes());
    }
}
