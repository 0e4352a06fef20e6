package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.concurrent.Threads;
import dev.aeloop.server.durability.snapshot.KeySaveLoadDelay;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import dev.aeloop.server.storage.rdb.RdbException;
import dev.aeloop.server.storage.rdb.RdbInput;
import dev.aeloop.server.storage.rdb.RdbReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Replica side: loads a full sync into a second keyspace, while clients go on reading the old one.
 * Its own thread decodes the snapshot, and the loop stores the keys a batch at a time.
 */
final class FullSyncLoader implements RdbReader.Target {
    private static final int MAX_AUX_FIELDS = 64;
    private static final int BATCH_KEYS = 1024;
    private static final int BATCH_BYTES = 1 << 20;

    /** The content is a string's bytes, or a {@link Value}. */
    private record Item(
            int database,
            Bytes key,
            long expireAt,
            long idleSeconds,
            int frequency,
            Object content) {}

    final Keyspace keyspace;

    // The thread fills these, and has ended before they are read.
    final List<Bytes> libraries = new ArrayList<>();
    final Map<String, String> auxFields = new HashMap<>();
    int streamDatabase;
    long decodedBytes;

    private final EventLoop loop;
    private final KeySaveLoadDelay delay;
    private final Thread thread;
    private List<Item> batch = new ArrayList<>();
    private long batchBytes;
    private long keyCount;
    private Future<Boolean> storing = CompletableFuture.completedFuture(true);
    private boolean closed;

    /**
     * Prepares the thread, which {@link #start} starts.
     *
     * @param snapshot the RDB bytes; closed once all of them have been decoded
     * @param size the snapshot's size, or -1 if unknown
     * @param whenDone run on the loop, with the failure or null
     */
    FullSyncLoader(
            EventLoop loop,
            Keyspace keyspace,
            RdbCodecs formats,
            KeySaveLoadDelay delay,
            InputStream snapshot,
            long size,
            Consumer<@Nullable IOException> whenDone) {
        this.loop = loop;
        this.keyspace = keyspace;
        this.delay = delay;
        thread =
                Threads.newDaemon(
                        "aeloop-sync", () -> report(decode(formats, snapshot, size), whenDone));
    }

    void start() {
        thread.start();
    }

    /** Ends the thread, and frees the loaded keys unless the server's keyspace has adopted them. */
    void close() {
        closed = true;
        thread.interrupt();
        Threads.join(thread);
        keyspace.close();
    }

    @Override
    public void aux(String name, String value) throws IOException {
        if (auxFields.size() < MAX_AUX_FIELDS) {
            auxFields.put(name, value);
        }
        if (name.equals(ReplicationPosition.DATABASE) && value.matches("\\d{1,9}")) {
            streamDatabase = checked(Integer.parseInt(value));
        }
    }

    @Override
    public void library(Bytes source) {
        libraries.add(source.copy());
    }

    @Override
    public void string(RdbReader.Key key, Bytes string) throws IOException {
        add(key, string.copy(), string.length());
    }

    @Override
    public void value(RdbReader.Key key, Value value) throws IOException {
        add(key, value, 0);
    }

    private @Nullable IOException decode(RdbCodecs formats, InputStream snapshot, long size) {
        try {
            var input = new RdbInput(snapshot, size);
            new RdbReader(formats).read(input, this, /* verifyChecksum= */ true);
            decodedBytes = input.offset();
            submitBatch();
            snapshot.close();
            awaitStoring();
            return null;
        } catch (RdbException e) {
            return new IOException(
                    "its snapshot cannot be loaded, at offset "
                            + e.offset()
                            + ": "
                            + e.getMessage(),
                    e);
        } catch (IOException e) {
            return e;
        } catch (RuntimeException | OutOfMemoryError e) {
            return explain(e);
        }
    }

    private void report(@Nullable IOException failure, Consumer<@Nullable IOException> whenDone) {
        try {
            loop.execute(() -> {
                if (!closed) {
                    whenDone.accept(failure);
                }
            });
        } catch (RejectedExecutionException ignored) {
            // The server has stopped.
        }
    }

    private void add(RdbReader.Key key, Object content, int bytes) throws IOException {
        delay.pause(++keyCount, () -> {});
        batch.add(
                new Item(
                        checked(key.database()),
                        key.name().copy(),
                        key.expireAt(),
                        key.idleSeconds(),
                        key.frequency(),
                        content));
        batchBytes += bytes + key.name().length();
        if (batch.size() == BATCH_KEYS || batchBytes >= BATCH_BYTES) {
            submitBatch();
        }
    }

    private int checked(int database) throws IOException {
        if (database >= keyspace.databaseCount()) {
            throw new IOException(
                    "it has database %s, but databases is set to %s"
                            .formatted(database, keyspace.databaseCount()));
        }
        return database;
    }

    /** Passes the batch to the loop, which stores it while the next is decoded. */
    private void submitBatch() throws IOException {
        awaitStoring();
        List<Item> full = batch;
        batch = new ArrayList<>();
        batchBytes = 0;
        var stored = new CompletableFuture<Boolean>();
        storing = stored;
        loop.execute(() -> {
            try {
                stored.complete(closed || full.stream().allMatch(this::store));
            } catch (RuntimeException | OutOfMemoryError e) {
                stored.completeExceptionally(e);
            }
        });
    }

    private void awaitStoring() throws IOException {
        try {
            if (!storing.get()) {
                throw new IOException("a key occurs twice in its snapshot");
            }
        } catch (ExecutionException e) {
            throw explain(requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            throw new IOException("it was cancelled", e);
        }
    }

    private boolean store(Item item) {
        Database db = keyspace.database(item.database);
        boolean isNew =
                item.content instanceof Value value
                        ? db.load(item.key, value, item.expireAt)
                        : db.load(item.key, (Bytes) item.content, item.expireAt);
        db.restoreLruLfu(item.key, item.idleSeconds, item.frequency);
        return isNew;
    }

    private static IOException explain(Throwable cause) {
        return new IOException(
                cause instanceof OutOfMemoryError
                        ? "its data does not fit in memory beside the present data"
                        : "internal error: " + cause,
                cause);
    }
}
