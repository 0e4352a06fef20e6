package dev.aeloop.server.durability.snapshot;

import static java.util.Objects.requireNonNull;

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
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a snapshot's entries in a {@link SnapshotFormat}, and passes the chunks to a sink. An
 * inline value is encoded at once, and any other in steps. No method throws: a failure goes to the
 * sink, and stops the encoder.
 */
final class SnapshotEncoder implements Snapshot.Sink {
    /**
     * Leaves room for the step that crosses this size, so that a chunk still fits one of the file
     * writer's buffers.
     */
    private static final int CHUNK_BYTES = 88 * 1024;

    /** The snapshot pauses while the sink has this many bytes pending. */
    private static final long PAUSE_BYTES = 2 << 20;

    /** Up to here, the entries that commands are about to change still go to the sink. */
    private static final long FULL_BYTES = 3 << 20;

    private static final int NO_DATABASE = -1;

    private final SnapshotFormat format;
    private final SnapshotSink sink;
    private final boolean checksummed;
    private final EvictionPolicy policy;
    private final RdbOutput out;
    private int database = NO_DATABASE;

    /** The writer of the value that is half written, if one is. */
    private @Nullable ValueWriter writer;

    private long checksum;
    private long entryCount;
    private boolean stopped;

    SnapshotEncoder(SnapshotFormat format, Config config, SnapshotSink sink) {
        this.format = format;
        this.sink = sink;
        checksummed = format.hasTrailer() && config.get(Settings.RDBCHECKSUM);
        policy = config.get(Settings.MAXMEMORY_POLICY);
        out = new RdbOutput(config.get(Settings.RDBCOMPRESSION));
    }

    void begin(List<Bytes> libraries, Keyspace keyspace) {
        try {
            format.begin(out, libraries, keyspace);
        } catch (OutOfMemoryError e) {
            fail(e);
        }
    }

    @Override
    public boolean trySave(SnapshotEntry entry) {
        if (stopped) {
            return true;
        }
        if (writer != null || sink.pendingBytes() >= FULL_BYTES) {
            return false;
        }
        beginEntry(entry);
        return true;
    }

    /** Tells whether the sink has room for another step. */
    boolean hasRoom() {
        return sink.pendingBytes() < PAUSE_BYTES;
    }

    /** Writes an entry if its value is inline. Otherwise {@link #continueValue} has to follow. */
    void beginEntry(SnapshotEntry entry) {
        entryCount++;
        try {
            if (database != entry.database()) {
                database = entry.database();
                format.select(out, database);
            }
            Value value = entry.value();
            if (value == null) {
                format.string(out, entry.key(), entry.string(), entry.expireAt(), lruOrLfu(entry));
            } else {
                writer =
                        format.beginValue(
                                out, entry.key(), value, entry.expireAt(), lruOrLfu(entry));
                while (writer != null && entry.isInline()) {
                    writeSome();
                }
            }
            passOnIfFull();
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(e);
        }
    }

    boolean isWithinValue() {
        return writer != null;
    }

    void continueValue() {
        try {
            writeSome();
            passOnIfFull();
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(e);
        }
    }

    /** Counts the entries that it has begun. */
    long entryCount() {
        return entryCount;
    }

    void end() {
        if (stopped) {
            return;
        }
        try {
            if (format.hasTrailer()) {
                out.end();
                passOn();
                out.checksum(checksum);
            }
            passOn();
            sink.end();
        } catch (OutOfMemoryError e) {
            fail(e);
        }
    }

    /** Gives up any value that is half written, and ignores all later entries. */
    void stop() {
        stopped = true;
        writer = null;
    }

    boolean isStopped() {
        return stopped;
    }

    void fail(IOException cause) {
        stop();
        sink.fail(cause);
    }

    private void fail(Throwable cause) {
        String reason = cause instanceof OutOfMemoryError ? "out of memory" : "internal error";
        fail(new IOException(reason, cause));
    }

    /**
     * Returns the key's LFU counter or idle time. Only the one that the eviction policy uses is
     * saved.
     */
    private int lruOrLfu(SnapshotEntry entry) {
        if (policy.isLfu()) {
            return entry.frequency();
        }
        return policy.isLru() ? entry.idleSeconds() : LruLfu.UNKNOWN;
    }

    private void writeSome() {
        if (!requireNonNull(writer).writeSome(out)) {
            writer = null;
        }
    }

    private void passOnIfFull() {
        if (out.size() >= CHUNK_BYTES) {
            passOn();
        }
    }

    private void passOn() {
        if (out.size() == 0) {
            return;
        }
        if (checksummed) {
            checksum = Crc64.update(checksum, out.bytes(), 0, out.size());
        }
        sink.write(out.bytes(), out.size());
        out.clear();
    }
}
