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
import dev.aeloop.server.dispatch.core.Core;
import dev.aeloop.server.dispatch.propagation.Journal;
import dev.aeloop.server.features.scripting.Libraries;
import dev.aeloop.server.net.tls.Dialer;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whether this server is a primary or a replica, and what changes when that does. */
final class Role implements Upstream.Listener {
    private final EventLoop loop;
    private final Config config;
    private final Log log;
    private final Keyspace keyspace;
    private final Journal journal;
    private final Blocking blocking;
    private final SyncStorage storage;
    private final Suspension suspension;
    private final History history;
    private final Recorder recorder;
    private final Replicas replicas;
    private final Libraries libraries;
    private final Upstream.Maker upstreams;
    private final Dialer dialer;
    private Runnable onChange = () -> {};
    private Runnable stopServer = () -> {};
    private @Nullable HostPort primary;
    private @Nullable Upstream upstream;

    /** Is told whether the old replica took over, while FAILOVER waits to hear. */
    private @Nullable Consumer<Boolean> handover;

    private int streamDatabase;
    private long downSinceNanos = -1;
    private long inputBytes;
    private String lastFailure = "";

    Role(
            Core core,
            SyncStorage storage,
            History history,
            Recorder recorder,
            Replicas replicas,
            Libraries libraries,
            Upstream.Maker upstreams,
            Dialer dialer) {
        this.storage = storage;
        this.history = history;
        this.recorder = recorder;
        this.replicas = replicas;
        this.libraries = libraries;
        this.upstreams = upstreams;
        this.dialer = dialer;
        loop = core.loop();
        config = core.config();
        log = core.log();
        keyspace = core.keyspace();
        journal = core.journal();
        blocking = core.blocking();
        suspension = new Suspension(core.clock());
    }

    void onChange(Runnable listener) {
        onChange = listener;
    }

    void onPanic(Runnable action) {
        stopServer = action;
    }

    Suspension suspension() {
        return suspension;
    }

    boolean isReplica() {
        return primary != null;
    }

    @Nullable HostPort primary() {
        return primary;
    }

    @Nullable Upstream upstream() {
        return upstream;
    }

    /** Tells whether it is a replica that is not in step with its primary. */
    boolean isStale() {
        return primary != null && (upstream == null || !upstream.isUp());
    }

    /** Returns the database that the stream's next command is for, unless it selects another. */
    int streamDatabase() {
        return upstream == null ? streamDatabase : upstream.database();
    }

    /** Returns -1 if it has never been up. */
    long downSeconds() {
        return downSinceNanos < 0 ? -1 : replicas.secondsSince(downSinceNanos);
    }

    long inputBytes() {
        inputBytes += upstream == null ? 0 : upstream.takeInputBytes();
        return inputBytes;
    }

    void resetStatistics() {
        inputBytes();
        inputBytes = 0;
    }

    /** Takes up the configured role, from the place in a stream that the loaded data has. */
    void start(Optional<Position> loaded) {
        loaded.ifPresent(position -> {
            history.restart(position.id(), position.offset());
            streamDatabase = position.database();
        });
        if (loaded.isPresent() && config.get(Settings.REPLICAOF).isEmpty()) {
            // The old id may have gone on after the snapshot, and so cannot be written under.
            history.fork(history.newId());
            recorder.start();
        }
        followSetting();
    }

    void followSetting() {
        HostPort target = config.get(Settings.REPLICAOF).orElse(null);
        if (target != null && !target.equals(primary)) {
            becomeReplicaOf(target, null);
        } else if (target == null && primary != null) {
            becomePrimary();
        }
    }

    /** Returns the place of a snapshot that is taken now, if it has one. */
    Optional<Position> markPosition() {
        // A file does not say which deadlines are local, so only a full sync would end those keys.
        if (history.backlog() == null || !recorder.isComplete() || keyspace.hasLocalDeadlines()) {
            return Optional.empty();
        }
        if (primary == null) {
            recorder.start(); // Whoever goes on from here is told the database.
        }
        return Optional.of(new Position(history.id(), history.offset(), streamDatabase()));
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
            if (journal.hasUnendedWrite() || recorder.takeMissed()) {
                history.forget();
                replicas.dropAll("this server has become a replica");
            }
            blocking.dismissAll(
                    "UNBLOCKED force unblock from blocking operation, instance state changed"
                            + " (master -> replica?)");
        }
        log.notice("Replicating from " + target);
        handover = outcome;
        lastFailure = "";
        suspension.skipWait();
        change(target);
        connect();
    }

    /** Has a suspended replica try again at once. */
    void retryNow() {
        suspension.skipWait();
        connectIfNeeded();
    }

    /** Refuses a promotion that FAILOVER or Sentinel asks for, if it would lose data. */
    void checkFitToTakeOver() {
        if (suspension.reason() != null) {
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
        if (suspension.reason() != null) {
            log.warning("Promoted without all of the old primary's writes: " + suspension.reason());
            suspension.end();
        }
        handover = null;
        disconnect();
        streamDatabase = 0;
        if (history.backlog() != null) {
            history.fork(history.newId());
            recorder.start();
        }
        replicas.dropAll("it has to learn this server's new id");
        log.notice("This server is now a primary");
        change(null);
    }

    void everySecond() {
        if (upstream != null) {
            upstream.everySecond();
        } else {
            connectIfNeeded();
        }
    }

    /** Ends the link, and leaves the role as it is. */
    void disconnect() {
        Upstream old = upstream;
        if (old != null) {
            letGo(old);
            old.end("");
        }
    }

    @Override
    public void accepted() {
        settleHandover(true);
    }

    @Override
    public void continued(@Nullable String id) {
        lastFailure = "";
        suspension.end();
        if (id != null && !id.equals(history.id())) {
            history.fork(id);
            replicas.dropAll("it has to learn the primary's new id");
        }
    }

    @Override
    public void install(Handshake.Full form, Staging staging) throws IOException {
        List<Bytes> oldLibraries = libraries.sources();
        try {
            libraries.add(staging.libraries, Libraries.Policy.FLUSH, /* timed= */ false);
        } catch (CommandException e) {
            throw new IOException("one of its libraries does not load: " + e.getMessage(), e);
        }
        try {
            storage.commit(() -> keyspace.adopt(staging.keyspace));
        } catch (IOException e) {
            libraries.add(oldLibraries, Libraries.Policy.FLUSH, /* timed= */ false);
            throw e;
        }
        replicas.dropAll("this server's data has been replaced");
        history.restart(form.id(), form.offset());
        lastFailure = "";
        suspension.end();
    }

    @Override
    public void refused(IOException cause) {
        String reason = String.valueOf(cause.getMessage());
        long seconds = suspension.begin(reason);
        String next =
                cause instanceof FailedCommands.Panic
                        ? "The server stops, as propagation-error-behavior asks"
                        : "It will try to sync again in " + seconds + " s";
        log.warning(
                "== CRITICAL == This replica has stopped following %s, since %s. %s"
                        .formatted(primary, reason, next));
        if (cause instanceof FailedCommands.Panic) {
            stopServer.run();
        }
    }

    @Override
    public void ended(String reason) {
        Upstream old = upstream;
        if (old == null) {
            return;
        }
        letGo(old);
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
        settleHandover(false);
        if ((old.isStreaming() || old.download() != null) && !wasHandingOver) {
            // A broken link that had worked is tried again at once, unless the replica is
            // suspended.
            loop.after(Duration.ZERO, this::connectIfNeeded);
        }
    }

    private void letGo(Upstream old) {
        streamDatabase = old.database();
        inputBytes();
        upstream = null;
        if (old.isUp()) {
            downSinceNanos = loop.nanoTime();
        }
    }

    private void settleHandover(boolean accepted) {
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
        if (upstream == null && primary != null && suspension.mayRetry()) {
            connect();
        }
    }

    private void connect() {
        HostPort target = requireNonNull(primary);
        Upstream attempt = upstreams.make(streamDatabase, this);
        upstream = attempt;
        Duration timeout = Duration.ofSeconds(config.get(Settings.REPL_TIMEOUT));
        attempt.start(dialer.connect(target.host(), target.port(), timeout), handover != null);
    }
}
