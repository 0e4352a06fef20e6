package dev.aeloop.server.durability.replication;

import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.durability.persistence.Persistence;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Replica side: the replication offset up to which the AOF has been fsynced, for REPLCONF ACK's
 * FACK.
 */
final class FsyncedOffset {
    private static final int MAX_MARKS = 1024;

    /** An AOF that holds {@code writeCount} writes holds the stream up to {@code offset}. */
    private static final class Mark {
        long writeCount;
        long offset;
    }

    private final Propagator propagator;
    private final Persistence persistence;
    private final ReplicationState replicationState;
    private final Deque<Mark> marks = new ArrayDeque<>();
    private long offset = -1;

    FsyncedOffset(
            Propagator propagator, Persistence persistence, ReplicationState replicationState) {
        this.propagator = propagator;
        this.persistence = persistence;
        this.replicationState = replicationState;
    }

    /** Returns the offset, or -1 if there is no AOF. Call only between commands. */
    long update() {
        long synced = persistence.fsyncedWriteCount();
        if (synced < 0) {
            marks.clear();
            offset = -1;
        } else if (synced >= propagator.writeCount()) {
            marks.clear();
            offset = replicationState.offset();
        } else {
            while (!marks.isEmpty() && marks.getFirst().writeCount <= synced) {
                offset = marks.removeFirst().offset;
            }
            mark();
        }
        return offset;
    }

    /**
     * Records the present offset. At the limit it advances the last mark, which only delays the
     * ACK.
     */
    private void mark() {
        if (marks.isEmpty()
                || (marks.getLast().writeCount != propagator.writeCount()
                        && marks.size() < MAX_MARKS)) {
            marks.add(new Mark());
        }
        marks.getLast().writeCount = propagator.writeCount();
        marks.getLast().offset = replicationState.offset();
    }
}
