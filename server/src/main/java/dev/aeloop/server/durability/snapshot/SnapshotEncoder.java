package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.EvictionPolicy;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.LruLfu;
import dev.aeloop.server.storage.keyspace.Snapshot;
import dev.aeloop.server.storage.keyspace.SnapshotEntry;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.Crc64;
import dev.aeloop.server.storage.rdb.RdbOutput;
import dev.aeloop.server.storage.rdb.ValueWriter;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a snapshot's entries in a {@link SnapshotFormat}, and passes the chunks to a sink. A
 * small entry is encoded at once. A large value is deferred and encoded in steps; entries that
 * arrive between those steps are buffered, and follow it in the output.
 */
final class SnapshotEncoder implements Snapshot.Sink {
    /**
     * Leaves room for the step that crosses this size, so that a chunk still fits one of the file
     * writer's buffers.
     */
    private static final int CHUNK_BYTES = 88 * 1024;

    private static final int NO_DATABASE = -1;

    private record Deferred(int database, Bytes key, long expireAt, int lruOrLfu, Value value) {}

    /** A buffer of encoded entries, which adds a SELECT whenever the database changes. */
    private final class Lane {
        final RdbOutput out;
        int database = NO_DATABASE;

        Lane(boolean compress) {
            out = new RdbOutput(compress);
        }

        void select(int entryDatabase) {
            if (database != entryDatabase) {
                database = entryDatabase;
                format.select(out, database);
            }
        }
    }

    private final SnapshotFormat format;
    private final SnapshotSink sink;
    private final boolean checksummed;
    private final EvictionPolicy policy;
    private final Lane main;
    private final Lane behind;

    /** The deferred values, in order. {@link #streaming} writes the first. */
    private final Deque<Deferred> queue = new ArrayDeque<>();

    private final IdentityHashMap<Value, Deferred> deferred = new IdentityHashMap<>();

    /** The chunks that {@link #behind} has filled. They may end within an entry. */
    private final Deque<byte[]> waiting = new ArrayDeque<>();

    private Runnable chunkListener = () -> {};
    private @Nullable ValueWriter streaming;
    private long waitingBytes;
    private long checksum;
    private long takenCount;
    private boolean stopped;

    SnapshotEncoder(SnapshotFormat format, Config config, SnapshotSink sink) {
        this.format = format;
        this.sink = sink;
        checksummed = format.hasTrailer() && config.get(Settings.RDBCHECKSUM);
        policy = config.get(Settings.MAXMEMORY_POLICY);
        main = new Lane(config.get(Settings.RDBCOMPRESSION));
        behind = new Lane(config.get(Settings.RDBCOMPRESSION));
    }

    /** Sets a task to run after each chunk, which may be in the middle of a command. */
    void afterEachChunk(Runnable listener) {
        chunkListener = listener;
    }

    void begin(List<Bytes> libraries, Keyspace keyspace) {
        try {
            format.begin(main.out, libraries, keyspace);
        } catch (OutOfMemoryError e) {
            fail(e);
        }
    }

    @Override
    public void save(SnapshotEntry entry) {
        takenCount++;
        if (stopped) {
            return;
        }
        try {
            Value value = entry.value();
            int lruOrLfu = lruOrLfuOf(entry);
            if (value == null) {
                Lane lane = openLane();
                lane.select(entry.database());
                format.string(lane.out, entry.key(), entry.string(), entry.expireAt(), lruOrLfu);
                cutIfFull(lane);
            } else if (value.memoryBytes() < Snapshot.LARGE_VALUE_BYTES) {
                writeWhole(entry.database(), entry.key(), entry.expireAt(), lruOrLfu, value);
            } else {
                queue.add(
                        new Deferred(
                                entry.database(),
                                entry.key().copy(),
                                entry.expireAt(),
                                lruOrLfu,
                                value));
                deferred.put(value, queue.getLast());
            }
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(e);
        }
    }

    /**
     * Encodes a deferred value at once, because a command that could not be postponed is about to
     * change it. This blocks the loop.
     */
    @Override
    public void release(Value value) {
        Deferred wanted = deferred.isEmpty() ? null : deferred.get(value);
        if (wanted == null) {
            return;
        }
        try {
            if (streaming != null && wanted == queue.getFirst()) {
                while (streaming != null) {
                    streamSome();
                }
                joinLanesIfClear();
            } else {
                queue.removeIf(other -> other == wanted);
                deferred.remove(value);
                writeWhole(wanted.database, wanted.key, wanted.expireAt, wanted.lruOrLfu, value);
            }
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(e);
        }
    }

    boolean isDeferred(Value value) {
        return deferred.containsKey(value);
    }

    /** Tells whether deferred values or buffered chunks have yet to reach the sink. */
    boolean isBehind() {
        return !queue.isEmpty() || !waiting.isEmpty();
    }

    /** Encodes one step of a deferred value, or passes one buffered chunk to the sink. */
    void catchUpSome() {
        try {
            if (streaming != null || waiting.isEmpty()) {
                streamSome();
            } else {
                byte[] chunk = waiting.remove();
                waitingBytes -= chunk.length;
                passOn(main.out);
                passOn(chunk, chunk.length);
            }
            joinLanesIfClear();
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(e);
        }
    }

    private Lane openLane() {
        return streaming == null && waiting.isEmpty() ? main : behind;
    }

    /**
     * Returns the key's LFU counter or idle time. Only the one that the eviction policy uses is
     * saved.
     */
    private int lruOrLfuOf(SnapshotEntry entry) {
        if (policy.isLfu()) {
            return entry.frequency();
        }
        return policy.isLru() ? entry.idleSeconds() : LruLfu.UNKNOWN;
    }

    private void writeWhole(int database, Bytes key, long expireAt, int lruOrLfu, Value value) {
        Lane lane = openLane();
        lane.select(database);
        ValueWriter writer = format.beginValue(lane.out, key, value, expireAt, lruOrLfu);
        for (boolean more = true; more; cutIfFull(lane)) {
            more = writer.writeSome(lane.out);
        }
    }

    /** Encodes a part of the first deferred value. */
    private void streamSome() {
        Deferred first = queue.getFirst();
        ValueWriter writer = streaming;
        if (writer == null) {
            main.select(first.database);
            writer =
                    format.beginValue(
                            main.out, first.key, first.value, first.expireAt, first.lruOrLfu);
            streaming = writer;
        }
        if (!writer.writeSome(main.out)) {
            streaming = null;
            deferred.remove(queue.removeFirst().value);
        }
        cutIfFull(main);
    }

    private void joinLanesIfClear() {
        if (openLane() == main && behind.database != NO_DATABASE) {
            main.out.append(behind.out);
            main.database = behind.database;
            behind.out.clear();
            behind.database = NO_DATABASE;
            cutIfFull(main);
        }
    }

    long takenCount() {
        return takenCount;
    }

    /** Counts the bytes that wait behind a large value. */
    long waitingBytes() {
        return waitingBytes;
    }

    void end() {
        if (stopped) {
            return;
        }
        try {
            if (format.hasTrailer()) {
                main.out.end();
                passOn(main.out);
                main.out.checksum(checksum);
            }
            passOn(main.out);
            sink.end();
        } catch (OutOfMemoryError e) {
            fail(e);
        }
    }

    /** Discards what is buffered, and ignores all later entries. */
    void stop() {
        stopped = true;
        streaming = null;
        queue.clear();
        deferred.clear();
        waiting.clear();
        waitingBytes = 0;
    }

    boolean isStopped() {
        return stopped;
    }

    private void cutIfFull(Lane lane) {
        if (lane.out.size() < CHUNK_BYTES) {
            return;
        }
        if (lane == main) {
            passOn(main.out);
        } else {
            waiting.add(Arrays.copyOf(lane.out.bytes(), lane.out.size()));
            waitingBytes += lane.out.size();
            lane.out.clear();
        }
        chunkListener.run();
    }

    private void passOn(RdbOutput out) {
        if (out.size() > 0) {
            passOn(out.bytes(), out.size());
            out.clear();
        }
    }

    private void passOn(byte[] bytes, int length) {
        if (checksummed) {
            checksum = Crc64.update(checksum, bytes, 0, length);
        }
        sink.write(bytes, length);
    }

    private void fail(Throwable cause) {
        stop();
        String reason = cause instanceof OutOfMemoryError ? "out of memory" : "internal error";
        sink.fail(new IOException(reason, cause));
    }
}
