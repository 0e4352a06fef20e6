package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.EventLoop;
import dev.aeloop.net.Connection;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.command.RenamedCommandResolver.Author;
import dev.aeloop.server.dispatch.pause.ClientPause;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.durability.persistence.Persistence;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One attempt to follow a primary: it connects, syncs and streams, until anything goes wrong. */
final class PrimaryLink {
    /** Hears how the attempt goes. */
    interface Listener {
        /** The primary has accepted PSYNC. */
        void accepted();

        /** The stream goes on, under this id if there is one. */
        void continued(@Nullable String id);

        /** Puts a snapshot's data in place of the present data. */
        void install(PrimaryHandshake.FullResync form, FullSyncLoader staging) throws IOException;

        /** The primary's snapshot or command could not be applied. {@link #ended} follows. */
        void refused(IOException cause);

        void ended(String reason);
    }

    /** Makes an attempt, given the database that the stream had selected, for if it goes on. */
    interface Factory {
        PrimaryLink create(int database, Listener listener);
    }

    private static final Duration INSTALL_RETRY = Duration.ofMillis(10);

    private final EventLoop loop;
    private final Config config;
    private final Log log;
    private final Keyspace keyspace;
    private final Clients clients;
    private final Dispatcher dispatcher;
    private final Persistence persistence;
    private final FullSyncPersistence storage;
    private final ReplicationState history;
    private final Supplier<RdbCodecs> formats;
    private final ClientPause clientPause;
    private final Listener listener;
    private final FsyncedOffset fsynced;
    private final BiFunction<Client, Author, ReplicationApplier> appliers;
    private @Nullable CompletableFuture<Connection> connecting;
    private @Nullable Connection connection;
    private @Nullable PrimaryHandshake handshake;
    private @Nullable IncomingSnapshot download;
    private @Nullable FullSyncLoader loader;
    private @Nullable ReplicationApplier applier;
    private int database;
    private long lastIoNanos;
    private long inputBytes;

    /** The offset that the primary last asked about, until it has been told that it is synced. */
    private long askedOffset = -1;

    /** Whether the stream is being applied, and a restart would not go back before the sync. */
    private boolean up;

    /** What to log when the link comes up. */
    private String successMessage = "";

    private boolean postponed;
    private boolean ended;

    PrimaryLink(
            CoreServices core,
            Persistence persistence,
            FullSyncPersistence storage,
            ReplicationState history,
            Supplier<RdbCodecs> formats,
            ClientPause clientPause,
            int database,
            Listener listener) {
        this.persistence = persistence;
        this.storage = storage;
        this.history = history;
        this.formats = formats;
        this.clientPause = clientPause;
        this.database = database;
        this.listener = listener;
        loop = core.loop();
        config = core.config();
        log = core.log();
        keyspace = core.keyspace();
        clients = core.clients();
        dispatcher = core.dispatcher();
        appliers =
                (client, author) ->
                        new ReplicationApplier(core, history, client, author, this::answerGetAck);
        fsynced = new FsyncedOffset(core.propagator(), persistence, history);
        lastIoNanos = loop.nanoTime();
    }

    void start(CompletableFuture<Connection> connecting, boolean failingOver) {
        this.connecting = connecting;
        var unused =
                connecting.whenComplete((made, failure) -> {
                    if (made == null) {
                        Throwable cause =
                                failure instanceof CompletionException
                                        ? failure.getCause()
                                        : failure;
                        end(String.valueOf(requireNonNull(cause).getMessage()));
                    } else if (ended) {
                        made.close();
                    } else {
                        beginHandshake(made, failingOver);
                    }
                });
    }

    /** Returns ROLE's word for how far it has got. */
    String state() {
        if (up) {
            return "connected";
        }
        if (isSyncing()) {
            return "sync";
        }
        return connection == null ? "connecting" : "handshake";
    }

    boolean isStreaming() {
        return applier != null;
    }

    boolean isUp() {
        return up;
    }

    boolean isSyncing() {
        return download != null
                || (applier != null && !up)
                || (handshake != null && handshake.awaitsSnapshot());
    }

    @Nullable IncomingSnapshot download() {
        return download;
    }

    int database() {
        return applier == null ? database : applier.database();
    }

    long readOffset() {
        return applier == null ? history.offset() : applier.readOffset();
    }

    long secondsSinceLastIo() {
        return Duration.ofNanos(loop.nanoTime() - lastIoNanos).toSeconds();
    }

    long takeInputBytes() {
        long bytes = inputBytes;
        inputBytes = 0;
        return bytes;
    }

    void everySecond() {
        boolean waitsForUs = postponed || (download != null && download.isPaused());
        if (waitsForUs) {
            lastIoNanos = loop.nanoTime();
        }
        if (secondsSinceLastIo() > config.get(Settings.REPL_TIMEOUT)) {
            end("it timed out (" + timeoutPhrase() + ")");
        } else if (applier != null) {
            sendAck();
        } else if (download != null) {
            // Redis takes an empty line as a sign of life.
            requireNonNull(connection).write(new byte[] {'\n'});
        }
    }

    /** Has to run after the log has been written. */
    void beforeSleep() {
        if (applier == null) {
            return;
        }
        if (!up && !storage.awaitsAof()) {
            comeUp();
        }
        long syncedOffset = fsynced.update();
        if (askedOffset >= 0 && syncedOffset >= askedOffset) {
            askedOffset = -1;
            sendAck();
        }
        if (postponed && mayRunCommands()) {
            postponed = false;
            lastIoNanos = loop.nanoTime();
            requireNonNull(connection).resumeReading();
        }
    }

    void end(String reason) {
        if (ended) {
            return;
        }
        ended = true;
        if (connecting != null) {
            connecting.cancel(false);
        }
        if (loader != null) {
            loader.close();
            loader = null;
        }
        storage.end();
        if (connection != null) {
            connection.close();
        }
        listener.ended(reason);
    }

    private void refuse(IOException cause) {
        if (!ended) {
            listener.refused(cause);
            end(String.valueOf(cause.getMessage()));
        }
    }

    /** Operators alert on these, which are Redis's words. */
    private String timeoutPhrase() {
        if (applier != null) {
            return "MASTER timeout: no data nor PING received";
        }
        return isSyncing()
                ? "Timeout receiving bulk data from MASTER"
                : "Timeout connecting to the MASTER";
    }

    private void beginHandshake(Connection made, boolean failingOver) {
        connection = made;
        made.setKeepAlive(Duration.ofSeconds(config.get(Settings.TCP_KEEPALIVE)));
        handshake = new PrimaryHandshake(made, config, history, failingOver);
        made.onData(this::receive);
        made.onClose(this::noteClosed);
    }

    private void noteClosed() {
        if (!ended && download != null && !download.isReceived()) {
            log.warning(
                    "Internal error in RDB reading: the primary's snapshot broke off after %s bytes"
                            .formatted(download.receivedBytes()));
        }
        end(
                requireNonNull(connection)
                        .failure()
                        .map(Throwable::getMessage)
                        .orElse("it was closed"));
    }

    private void receive(ByteBuffer input) {
        lastIoNanos = loop.nanoTime();
        int start = input.position();
        try {
            if (handshake != null) {
                continueHandshake(handshake, input);
            }
            if (download != null) {
                download.receive(input);
            } else if (applier != null) {
                applyStream(applier, input);
            }
        } catch (IOException e) {
            end(String.valueOf(e.getMessage()));
        }
        inputBytes += input.position() - start;
    }

    private void continueHandshake(PrimaryHandshake running, ByteBuffer input) throws IOException {
        PrimaryHandshake.Outcome outcome = running.receive(input);
        if (outcome != null || running.awaitsSnapshot()) {
            listener.accepted();
        }
        if (outcome instanceof PrimaryHandshake.Continue next) {
            if (history.backlog() == null) {
                throw new IOException("it offered to continue a stream that was never begun");
            }
            handshake = null;
            listener.continued(next.id());
            successMessage = "Successful partial resynchronization with master";
            beginStreaming(Author.UNKNOWN);
        } else if (outcome instanceof PrimaryHandshake.FullResync form) {
            handshake = null;
            beginDownload(form);
        }
    }

    private void beginDownload(PrimaryHandshake.FullResync form) {
        var source = new IncomingSnapshot(loop, requireNonNull(connection), form);
        InputStream snapshot;
        try {
            snapshot = storage.begin(source);
        } catch (IOException e) {
            refuse(e);
            return;
        }
        log.notice("MASTER <-> REPLICA sync: Loading DB in memory, receiving a snapshot");
        download = source;
        loader =
                new FullSyncLoader(
                        loop,
                        keyspace.newTemporary(),
                        formats.get(),
                        persistence.loadDelay(),
                        snapshot,
                        form.size(),
                        this::endDownload);
        loader.start();
    }

    private void endDownload(@Nullable IOException failure) {
        IncomingSnapshot source = requireNonNull(download);
        if (failure != null) {
            refuse(failure);
        } else if (!source.isReceived()
                || source.receivedBytes() != requireNonNull(loader).decodedBytes) {
            refuse(new IOException("its snapshot goes on after its end"));
        } else {
            install();
        }
    }

    private void install() {
        if (ended) {
            return;
        }
        if (!mayChangeData()) {
            loop.after(INSTALL_RETRY, this::install);
            return;
        }
        FullSyncLoader built = requireNonNull(loader);
        try {
            listener.install(requireNonNull(download).fullResync, built);
        } catch (IOException e) {
            refuse(e);
            return;
        }
        database = built.streamDatabase;
        built.close();
        loader = null;
        download = null;
        storage.end();
        successMessage = "MASTER <-> REPLICA sync: Finished with success";
        beginStreaming(Author.ofSnapshot(built.auxFields));
        requireNonNull(connection).resumeReading();
    }

    private void beginStreaming(Author author) {
        Client client = clients.admitPrimary(requireNonNull(connection), this::noteClosed);
        client.select(keyspace.database(database));
        applier = appliers.apply(client, author);
        lastIoNanos = loop.nanoTime();
        if (storage.awaitsAof()) {
            sendAck();
        } else {
            comeUp();
        }
    }

    private void comeUp() {
        up = true;
        log.notice(successMessage);
        sendAck();
    }

    private void applyStream(ReplicationApplier stream, ByteBuffer input) {
        if (!mayRunCommands()) {
            postponed = true;
            requireNonNull(connection).pauseReading();
            return;
        }
        try {
            stream.receive(input);
        } catch (IOException e) {
            // Under a new id only a full sync is possible, and only that gets past the command.
            history.discardBacklog();
            refuse(e);
        }
    }

    /** The primary's commands pass every gate, so whatever has to hold them back is here. */
    private boolean mayRunCommands() {
        return mayChangeData() && persistence.canAcceptWrites();
    }

    private boolean mayChangeData() {
        return !dispatcher.isBusy() && !clientPause.isActive() && !persistence.isLoading();
    }

    private void answerGetAck() {
        askedOffset = history.offset();
        sendAck();
    }

    /** Until the link is up this acknowledges nothing, but has the primary begin its stream. */
    private void sendAck() {
        String offset = String.valueOf(up ? history.offset() : 0);
        String syncedOffset = String.valueOf(Math.max(fsynced.update(), 0));
        requireNonNull(connection)
                .write(CommandEncoder.command("REPLCONF", "ACK", offset, "FACK", syncedOffset));
    }
}
