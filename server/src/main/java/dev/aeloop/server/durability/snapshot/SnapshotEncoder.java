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
 * Turns a snapshot's entries into a file, in some notation. A small entry is encoded at once. A
 * large value is kept and encoded in steps, and the entries that come meanwhile wait behind it.
 */
final class SnapshotEncoder implements Snapshot.Sink {
    /** With the step that passes this, a chunk still fits one of a file's buffers. */
    private static final int CHUNK_BYTES = 88 * 1024;

    private static final int NO_DATABASE = -1;

    private record Deferred(int database, Bytes key, long deadline, int use, Value value) {}

    /** A run of entries, which says whenever the database changes. */
    private final class Lane {
        final RdbOutput out;
        int database = NO_DATABASE;

        Lane(boolean compress) {
            out = new RdbOutput(compress);
        }

        void select(int entryDatabase) {
            if (database != entryDatabase) {
                database = entryDatabase;
                notation.select(out, database);
            }
        }
    }

    private final SnapshotFormat notation;
    private final SnapshotSink destination;
    private final boolean checksummed;
    private final EvictionPolicy policy;
    private final Lane main;
    private final Lane behind;

    /** The first is the one that {@link #streaming} writes. */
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

    SnapshotEncoder(SnapshotFormat notation, Config config, SnapshotSink destination) {
        this.notation = notation;
        this.destination = destination;
        checksummed = notation.hasTrailer() && config.get(Settings.RDBCHECKSUM);
        policy = config.get(Settings.MAXMEMORY_POLICY);
        main = new Lane(config.get(Settings.RDBCOMPRESSION));
        behind = new Lane(config.get(Settings.RDBCOMPRESSION));
    }

    /** Runs a task after each chunk that it makes, which may be in the middle of a command. */
    void afterEachChunk(Runnable listener) {
        chunkListener = listener;
    }

    void begin(List<Bytes> libraries, Keyspace keyspace) {
        try {
            notation.begin(main.out, libraries, keyspace);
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
            int use = lruOrLfuOf(entry);
            if (value == null) {
                Lane lane = openLane();
                lane.select(entry.database());
                notation.string(lane.out, entry.key(), entry.string(), entry.expireAt(), use);
                cutIfFull(lane);
            } else if (value.memoryBytes() < Snapshot.LARGE_VALUE_BYTES) {
                writeWhole(entry.database(), entry.key(), entry.expireAt(), use, value);
            } else {
                queue.add(
                        new Deferred(
                                entry.database(),
                                entry.key().copy(),
                                entry.expireAt(),
                                use,
                                value));
                deferred.put(value, queue.getLast());
            }
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(e);
        }
    }

    /** Is the slow way, for a command that could not be made to wait. */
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
                writeWhole(wanted.database, wanted.key, wanted.deadline, wanted.use, value);
            }
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(e);
        }
    }

    boolean isDeferred(Value value) {
        return deferred.containsKey(value);
    }

    /** Tells whether anything that it has taken is still kept, or waits. */
    boolean isBehind() {
        return !queue.isEmpty() || !waiting.isEmpty();
    }

    /** Does one step of what it {@linkplain #isBehind is behind} with. */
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

    /** Returns the figure that the policy evicts by, which is the only one that is saved. */
    private int lruOrLfuOf(SnapshotEntry entry) {
        if (policy.isLfu()) {
            return entry.frequency();
        }
        return policy.isLru() ? entry.idleSeconds() : LruLfu.UNKNOWN;
    }

    private void writeWhole(int database, Bytes key, long deadline, int use, Value value) {
        Lane lane = openLane();
        lane.select(database);
        ValueWriter writer = notation.beginValue(lane.out, key, value, deadline, use);
        for (boolean more = true; more; cutIfFull(lane)) {
            more = writer.writeSome(lane.out);
        }
    }

    /** Encodes a part of the first kept value. */
    private void streamSome() {
        Deferred first = queue.getFirst();
        ValueWriter writer = streaming;
        if (writer == null) {
            main.select(first.database);
            writer =
                    notation.beginValue(
                            main.out, first.key, first.value, first.deadline, first.use);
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
            if (notation.hasTrailer()) {
                main.out.end();
                passOn(main.out);
                main.out.checksum(checksum);
            }
            passOn(main.out);
            destination.end();
        } catch (OutOfMemoryError e) {
            fail(e);
        }
    }

    /** Drops what it has, and whatever comes. */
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
        destination.write(bytes, length);
    }

    private void fail(Throwable cause) {
        stop();
        String reason = cause instanceof OutOfMemoryError ? "out of memory" : "internal error";
        destination.fail(new IOException(reason, cause));
    }
}
