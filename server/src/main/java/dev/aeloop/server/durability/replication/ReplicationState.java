package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.stats.InfoFields;
import java.util.HexFormat;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Says which stream of changes the data follows, and how far. Servers with the same id and offset
 * have the same data. The backlog is the stream's latest bytes.
 */
final class ReplicationState {
    static final int ID_LENGTH = 40;

    private static final String NO_ID = "0".repeat(ID_LENGTH);

    private final RandomGenerator random;
    private String id;

    /** The id before a promotion, which names the same stream up to {@link #secondOffset}. */
    private String secondId = NO_ID;

    private long secondOffset = -1;
    private long offset;

    /** Is null while no replica could ask for it, and then the offset stands still. */
    private @Nullable ReplicationBuffer backlog;

    ReplicationState(RandomGenerator random) {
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

    @Nullable ReplicationBuffer backlog() {
        return backlog;
    }

    String newId() {
        byte[] bytes = new byte[ID_LENGTH / 2];
        random.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    /** Starts to record, at a point in a stream that has nothing to do with the one so far. */
    void startBacklog(String streamId, long streamOffset) {
        discardBacklog();
        id = streamId;
        offset = streamOffset;
        backlog = new ReplicationBuffer(offset);
    }

    /** Stops recording, so that no other server can claim to be in step with this one. */
    void discardBacklog() {
        changeId();
        backlog = null;
    }

    /** Takes a new id, and knows no earlier one. */
    void changeId() {
        id = newId();
        secondId = NO_ID;
        secondOffset = -1;
    }

    /** Goes on under another id, and still knows the present one for what has been. */
    void shiftId(String nextId) {
        secondId = id;
        secondOffset = offset;
        id = nextId;
    }

    void append(byte[] bytes, int from, int length) {
        requireNonNull(backlog).append(bytes, from, length);
        offset += length;
    }

    /** Tells whether the backlog has all that a server at this point lacks. */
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

    /** INFO and PSYNC number the bytes from 1. */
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
