package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.storage.slab.NativeQueue;
import java.util.HexFormat;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The replication ID, the offset and the backlog. Servers with the same ID and offset have the same
 * data. The backlog holds the latest bytes of the replication stream, for partial resyncs.
 */
final class ReplicationState {
    static final int ID_LENGTH = 40;

    private static final String NO_ID = "0".repeat(ID_LENGTH);

    private final NativeMemory memory;
    private final RandomGenerator random;
    private String id;

    /** The ID before the last promotion, which stays valid up to {@link #secondOffset}. */
    private String secondId = NO_ID;

    private long secondOffset = -1;
    private long offset;

    /** Null while no replica could ask for a partial resync. The offset does not advance then. */
    private @Nullable NativeQueue backlog;

    ReplicationState(NativeMemory memory, RandomGenerator random) {
        this.memory = memory;
        this.random = random;
        id = newId();
    }

    String id() {
        return id;
    }

    /** Counts the stream's bytes so far. */
    long offset() {
        return offset;
    }

    @Nullable NativeQueue backlog() {
        return backlog;
    }

    String newId() {
        byte[] bytes = new byte[ID_LENGTH / 2];
        random.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    /** Starts an empty backlog at this ID and offset, and forgets the earlier IDs. */
    void startBacklog(String streamId, long streamOffset) {
        discardBacklog();
        id = streamId;
        offset = streamOffset;
        backlog = new NativeQueue(memory, offset);
    }

    /** Drops the backlog and takes a new ID, so that only a full sync is possible. */
    void discardBacklog() {
        changeId();
        if (backlog != null) {
            backlog.clear();
            backlog = null;
        }
    }

    /** Takes a new ID, and clears the second one. */
    void changeId() {
        id = newId();
        secondId = NO_ID;
        secondOffset = -1;
    }

    /**
     * Continues under {@code nextId}. The present ID becomes the second, valid up to the present
     * offset.
     */
    void shiftId(String nextId) {
        secondId = id;
        secondOffset = offset;
        id = nextId;
    }

    void append(byte[] bytes, int from, int length) {
        requireNonNull(backlog).append(bytes, from, length);
        offset += length;
    }

    /** Tells whether a replica at this ID and offset can have a partial resync. */
    boolean canContinue(String streamId, long streamOffset) {
        boolean sameStream =
                streamId.equalsIgnoreCase(id)
                        || (streamId.equalsIgnoreCase(secondId) && streamOffset <= secondOffset);
        return sameStream
                && backlog != null
                && streamOffset >= backlog.start()
                && streamOffset <= offset;
    }

    long backlogBytes() {
        return backlog == null ? 0 : offset - backlog.start();
    }

    /** Adds the INFO fields, which number the stream's bytes from 1, as PSYNC does. */
    void describe(InfoFields out, long backlogSize) {
        out.add("master_replid", id)
                .add("master_replid2", secondId)
                .add("master_repl_offset", offset)
                .add("second_repl_offset", secondOffset < 0 ? -1 : secondOffset + 1)
                .add("repl_backlog_active", backlog == null ? 0 : 1)
                .add("repl_backlog_size", backlogSize)
                .add("repl_backlog_first_byte_offset", backlog == null ? 0 : backlog.start() + 1)
                .add("repl_backlog_histlen", backlogBytes());
    }
}
