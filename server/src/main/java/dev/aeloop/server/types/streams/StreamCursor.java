package dev.aeloop.server.types.streams;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.resp.RespWriter;
import org.jspecify.annotations.Nullable;

/** Walks the live entries in a range of IDs. The stream must not change meanwhile. */
final class StreamCursor {
    private static final int[] NO_OFFSETS = {};

    private final StreamId low;
    private final StreamId high;
    private final boolean backward;
    private @Nullable StreamNode node;
    private int entry;

    /** Going forward, the next offset to look at. */
    private int ahead;

    // Entries do not point back, so going backward lists a node's offsets first.
    private int[] offsets = NO_OFFSETS;
    private int offsetCount;

    /** Starts in the node that may hold the first ID to be visited. */
    StreamCursor(@Nullable StreamNode node, StreamId low, StreamId high, boolean backward) {
        this.low = low;
        this.high = high;
        this.backward = backward;
        enter(node);
    }

    /** Moves to the next entry, and tells whether there was one. */
    boolean next() {
        return backward ? stepBack() : stepForward();
    }

    StreamNode node() {
        return requireNonNull(node);
    }

    int entry() {
        return entry;
    }

    StreamId id() {
        return new StreamId(node().millis(entry), node().sequence(entry));
    }

    /** Replies with the entry. */
    void write(RespWriter reply, StreamIdFormatter ids) {
        StreamNode current = node();
        reply.array(2);
        reply.bulk(ids.of(current.millis(entry), current.sequence(entry)));
        current.writeFields(entry, reply);
    }

    /**
     * Replies with an array of up to {@code maxCount} of the remaining entries, and counts them.
     */
    long writeUpTo(long maxCount, RespWriter reply, StreamIdFormatter ids) {
        int mark = reply.size();
        long count = 0;
        for (; count < maxCount && next(); count++) {
            write(reply, ids);
        }
        reply.arrayAt(mark, count);
        return count;
    }

    private boolean stepForward() {
        for (; node != null; enter(node.next)) {
            while (ahead < node.end()) {
                entry = ahead;
                ahead = node.after(entry);
                if (!node.isDeleted(entry) && !node.isBefore(entry, low)) {
                    return !node.isAfter(entry, high);
                }
            }
        }
        return false;
    }

    private boolean stepBack() {
        for (; node != null; enter(node.previous)) {
            while (offsetCount > 0) {
                entry = offsets[--offsetCount];
                if (!node.isAfter(entry, high)) {
                    return !node.isBefore(entry, low);
                }
            }
        }
        return false;
    }

    private void enter(@Nullable StreamNode entered) {
        node = entered;
        if (entered == null) {
            return;
        }
        ahead = entered.start();
        if (backward) {
            if (offsets.length < entered.liveCount()) {
                offsets = new int[entered.liveCount()];
            }
            for (int at = ahead; at < entered.end(); at = entered.after(at)) {
                if (!entered.isDeleted(at)) {
                    offsets[offsetCount++] = at;
                }
            }
        }
    }
}
