package dev.aeloop.server.durability.replication;

import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.durability.persistence.Persistence;
import java.util.ArrayDeque;
import java.util.Deque;

/** Works out how far into its primary's stream a replica's own log has been synced. */
final class FsyncedOffset {
    private static final int MAX_MARKS = 1024;

    /** Once the log has so many writes, it has the stream up to this offset. */
    private static final class Mark {
        long writeCount;
        long offset;
    }

    private final Propagator journal;
    private final Persistence persistence;
    private final ReplicationState history;
    private final Deque<Mark> marks = new ArrayDeque<>();
    private long offset = -1;

    FsyncedOffset(Propagator journal, Persistence persistence, ReplicationState history) {
        this.journal = journal;
        this.persistence = persistence;
        this.history = history;
    }

    /** Returns the offset, or -1 if there is no log. No command may be half done. */
    long update() {
        long synced = persistence.fsyncedWriteCount();
        if (synced < 0) {
            marks.clear();
            offset = -1;
        } else if (synced >= journal.writeCount()) {
            marks.clear();
            offset = history.offset();
        } else {
            while (!marks.isEmpty() && marks.getFirst().writeCount <= synced) {
                offset = marks.removeFirst().offset;
            }
            mark();
        }
        return offset;
    }

    /** With too many, the last is moved on instead, which only delays the news. */
    private void mark() {
        if (marks.isEmpty()
                || (marks.getLast().writeCount != journal.writeCount()
                        && marks.size() < MAX_MARKS)) {
            marks.add(new Mark());
        }
        marks.getLast().writeCount = journal.writeCount();
        marks.getLast().offset = history.offset();
    }
}
