package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.HostPort;
import dev.aeloop.server.base.config.LogLevel;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.dispatch.blocking.Blocking;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.features.scripting.FunctionLibraries;
import dev.aeloop.server.net.tls.TlsConnector;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whether this server is a primary or a replica, and what changes when that does. */
final class ReplicationRole implements PrimaryLink.Listener {
    private final EventLoop loop;
    private final Config config;
    private final Log log;
    private final Keyspace keyspace;
    private final Propagator journal;
    private final Blocking blocking;
    private final FullSyncPersistence storage;
    private final PrimaryLinkBackoff backoff;
    private final ReplicationState history;
    private final ReplicationFeed recorder;
    private final ConnectedReplicas replicas;
    private final FunctionLibraries libraries;
    private final PrimaryLink.Factory links;
    private final TlsConnector dialer;
    private Runnable onChange = () -> {};
    private Runnable stopServer = () -> {};
    private @Nullable HostPort primary;
    private @Nullable PrimaryLink link;

    /** Is told whether the old replica took over, while FAILOVER waits to hear. */
    private @Nullable Consumer<Boolean> handover;

    private int streamDatabase;
    private long downSinceNanos = -1;
    private long inputBytes;
    private String lastFailure = "";

    ReplicationRole(
            CoreServices core,
            FullSyncPersistence storage,
            ReplicationState history,
            ReplicationFeed recorder,
            ConnectedReplicas replicas,
            FunctionLibraries libraries,
            PrimaryLink.Factory upstreams,
            TlsConnector dialer) {
        this.storage = storage;
        this.history = history;
        this.recorder = recorder;
        this.replicas = replicas;
        this.libraries = libraries;
        this.links = upstreams;
        this.dialer = dialer;
        loop = core.loop();
        config = core.config();
        log = core.log();
        keyspace = core.keyspace();
        journal = core.propagator();
        blocking = core.blocking();
        backoff = new PrimaryLinkBackoff(core.clock());
    }

    void onChange(Runnable listener) {
        onChange = listener;
    }

    void onPanic(Runnable action) {
        stopServer = action;
    }

    PrimaryLinkBackoff backoff() {
        return backoff;
    }

    boolean isReplica() {
        return primary != null;
    }

    @Nullable HostPort primary() {
        return primary;
    }

    @Nullable PrimaryLink link() {
        return link;
    }

    /** Tells whether it is a replica that is not in step with its primary. */
    boolean isStale() {
        return primary != null && (link == null || !link.isUp());
    }

    /** Returns the database that the stream's next command is for, unless it selects another. */
    int streamDatabase() {
        return link == null ? streamDatabase : link.database();
    }

    /** Returns -1 if it has never been up. */
    long downSeconds() {
        return downSinceNanos < 0 ? -1 : replicas.secondsSince(downSinceNanos);
    }

    long inputBytes() {
        inputBytes += link == null ? 0 : link.takeInputBytes();
        return inputBytes;
    }

    void resetStatistics() {
        inputBytes();
        inputBytes = 0;
    }

    /** Takes up the configured role, from the place in a stream that the loaded data has. */
    void start(Optional<ReplicationPosition> loaded) {
        loaded.ifPresent(position -> {
            history.startBacklog(position.id(), position.offset());
            streamDatabase = position.database();
        });
        if (loaded.isPresent() && config.get(Settings.REPLICAOF).isEmpty()) {
            // The old id may have gone on after the snapshot, and so cannot be written under.
            history.shiftId(history.newId());
            recorder.start();
        }
        applySetting();
    }

    void applySetting() {
        HostPort target = config.get(Settings.REPLICAOF).orElse(null);
        if (target != null && !target.equals(primary)) {
            becomeReplicaOf(target, null);
        } else if (target == null && primary != null) {
            becomePrimary();
        }
    }

    /** Returns the place of a snapshot that is taken now, if it has one. */
    Optional<ReplicationPosition> markPosition() {
        // A file does not say which deadlines are local, so only a full sync would end those keys.
        if (history.backlog() == null
                || !recorder.isComplete()
                || keyspace.hasReplicaLocalExpires()) {
            return Optional.empty();
        }
        if (primary == null) {
            recorder.start(); // Whoever goes on from here is told the database.
        }
        return Optional.of(
                new ReplicationPosition(history.id(), history.offset(), streamDatabase()));
    }

    /**
     * @param outcome is given for FAILOVER, whose target has to agree to take over
     */
    void becomeReplicaOf(HostPort target, @Nullable Consumer<Boolean> outcome) {
        disconnect();
        if (primary == null) {
            recorder.stop();
            // Earlier writes of the same transaction are in the data, and will not be in the
            // stream.
            if (journal.hasPendingWrite() || recorder.takeMissedChange()) {
                history.discardBacklog();
                replicas.dropAll("this server has become a replica");
            }
            blocking.disconnectAll(
                    "UNBLOCKED force unblock from blocking operation, instance state changed"
                            + " (master -> replica?)");
        }
        log.notice("Replicating from " + target);
        handover = outcome;
        lastFailure = "";
        backoff.skipWait();
        change(target);
        connect();
    }

    /** Has a suspended replica try again at once. */
    void retryNow() {
        backoff.skipWait();
        connectIfNeeded();
    }

    /** Refuses a promotion that FAILOVER or Sentinel asks for, if it would lose data. */
    void checkCanTakeOver() {
        if (backoff.reason() != null) {
            throw new CommandException(
                    "ERR This replica cannot take over, since it stopped following its primary;"
                            + " see INFO replication");
        }
        completeAof();
    }

    /** Call before a promotion, after which a restart must not go back before the last sync. */
    void completeAof() {
        try {
            storage.completeAof();
        } catch (IOException e) {
            // The cause has been logged.
            throw new CommandException(
                    "MISCONF The AOF lacks the last full sync, and cannot be rewritten; see the"
                            + " server's log. CONFIG SET appendonly no allows the promotion.");
        }
    }

    void becomePrimary() {
        if (backoff.reason() != null) {
            log.warning("Promoted without all of the old primary's writes: " + backoff.reason());
            backoff.end();
        }
        handover = null;
        disconnect();
        streamDatabase = 0;
        if (history.backlog() != null) {
            history.shiftId(history.newId());
            recorder.start();
        }
        replicas.dropAll("it has to learn this server's new id");
        log.notice("This server is now a primary");
        change(null);
    }

    void everySecond() {
        if (link != null) {
            link.everySecond();
        } else {
            connectIfNeeded();
        }
    }

    /** Ends the link, and leaves the role as it is. */
    void disconnect() {
        PrimaryLink old = link;
        if (old != null) {
            detach(old);
            old.end("");
        }
    }

    @Override
    public void accepted() {
        finishHandover(true);
    }

    @Override
    public void continued(@Nullable String id) {
        lastFailure = "";
        backoff.end();
        if (id != null && !id.equals(history.id())) {
            history.shiftId(id);
            replicas.dropAll("it has to learn the primary's new id");
        }
    }

    @Override
    public void install(PrimaryHandshake.FullResync form, FullSyncLoader staging)
            throws IOException {
        List<Bytes> oldLibraries = libraries.sources();
        try {
            libraries.add(staging.libraries, FunctionLibraries.Policy.FLUSH, /* timed= */ false);
        } catch (CommandException e) {
            throw new IOException("one of its libraries does not load: " + e.getMessage(), e);
        }
        try {
            storage.commit(() -> keyspace.replaceWith(staging.keyspace));
        } catch (IOException e) {
            libraries.add(oldLibraries, FunctionLibraries.Policy.FLUSH, /* timed= */ false);
            throw e;
        }
        replicas.dropAll("this server's data has been replaced");
        history.startBacklog(form.id(), form.offset());
        lastFailure = "";
        backoff.end();
    }

    @Override
    public void refused(IOException cause) {
        String reason = String.valueOf(cause.getMessage());
        long seconds = backoff.begin(reason);
        String next =
                cause instanceof PropagationErrors.Panic
                        ? "The server stops, as propagation-error-behavior asks"
                        : "It will try to sync again in " + seconds + " s";
        log.warning(
                "== CRITICAL == This replica has stopped following %s, since %s. %s"
                        .formatted(primary, reason, next));
        if (cause instanceof PropagationErrors.Panic) {
            stopServer.run();
        }
    }

    @Override
    public void ended(String reason) {
        PrimaryLink old = link;
        if (old == null) {
            return;
        }
        detach(old);
        if (old.isStreaming()) {
            log.notice("Connection with master lost");
        }
        // It is tried again each second, which must not fill the log.
        log.write(
                reason.equals(lastFailure) ? LogLevel.VERBOSE : LogLevel.WARNING,
                "No link with the primary " + primary + ", and the data stays: " + reason);
        lastFailure = reason;
        if (history.backlog() == null) {
            replicas.dropAll("this server has to sync again");
        }
        boolean wasHandingOver = handover != null;
        finishHandover(false);
        if ((old.isStreaming() || old.download() != null) && !wasHandingOver) {
            // A broken link that had worked is tried again at once, unless the replica is
            // suspended.
            loop.after(Duration.ZERO, this::connectIfNeeded);
        }
    }

    private void detach(PrimaryLink old) {
        streamDatabase = old.database();
        inputBytes();
        link = null;
        if (old.isUp()) {
            downSinceNanos = loop.nanoTime();
        }
    }

    private void finishHandover(boolean accepted) {
        Consumer<Boolean> outcome = handover;
        handover = null;
        if (outcome != null) {
            outcome.accept(accepted);
        }
    }

    private void change(@Nullable HostPort target) {
        primary = target;
        downSinceNanos = -1;
        config.put(Settings.REPLICAOF, Optional.ofNullable(target));
        keyspace.setReplica(target != null);
        onChange.run();
    }

    private void connectIfNeeded() {
        if (link == null && primary != null && backoff.mayRetry()) {
            connect();
        }
    }

    private void connect() {
        HostPort target = requireNonNull(primary);
        PrimaryLink attempt = links.create(streamDatabase, this);
        link = attempt;
        Duration timeout = Duration.ofSeconds(config.get(Settings.REPL_TIMEOUT));
        attempt.start(dialer.connect(target.host(), target.port(), timeout), handover != null);
    }
}
