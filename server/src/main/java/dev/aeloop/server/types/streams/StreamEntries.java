package dev.aeloop.server.types.streams;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.resp.Request;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A stream's entries: a list of {@link StreamNode}s, with a tree to find one by ID. Appending and
 * trimming touch the tree only when a node comes or goes.
 */
final class StreamEntries {
    private static final int MAX_FIRST_CAPACITY = 8192;

    private final NavigableMap<StreamId, StreamNode> nodes = new TreeMap<>();
    // Only the head can have no live entries, and only after an exact trim.
    private @Nullable StreamNode head;
    private @Nullable StreamNode tail;
    private long count;
    private long bytesBeforeTail;

    long count() {
        return count;
    }

    int nodeCount() {
        return nodes.size();
    }

    int liveNodeCount() {
        return head != null && head.liveCount() == 0 ? nodes.size() - 1 : nodes.size();
    }

    @Nullable StreamNode firstLiveNode() {
        return head != null && head.liveCount() == 0 ? head.next : head;
    }

    long memoryBytes() {
        return bytesBeforeTail + (tail == null ? 0 : tail.memoryBytes());
    }

    /** Returns {@link StreamId#MIN} if there is no entry. */
    StreamId firstId() {
        StreamNode node = firstLiveNode();
        return node == null
                ? StreamId.MIN
                : new StreamId(node.millis(node.start()), node.sequence(node.start()));
    }

    StreamCursor forward(StreamId low, StreamId high) {
        return new StreamCursor(nodeFor(low), low, high, false);
    }

    StreamCursor backward(StreamId low, StreamId high) {
        return new StreamCursor(nodeFor(high), low, high, true);
    }

    /** Returns a cursor that is at the entry, if there is one. */
    @Nullable StreamCursor find(StreamId id) {
        StreamCursor cursor = forward(id, id);
        return cursor.next() ? cursor : null;
    }

    boolean hasAfter(StreamId id) {
        return !id.equals(StreamId.MAX) && forward(id.next(), StreamId.MAX).next();
    }

    /**
     * Adds the entry whose names and values begin at word {@code from}. Its ID is above that of
     * every live entry.
     */
    void append(long millis, long sequence, Request request, int from, StreamNodeLimits limits) {
        if (tail != null && count == 0 && tail.base.compareTo(millis, sequence) >= 0) {
            // XSETID has set the last ID back to before this emptied node.
            remove(tail);
        }
        if (tail != null && tail.hasRoom(stringBytes(request, from), limits)) {
            tail.append(millis, sequence, request, from);
        } else {
            // Size the node like the one before, so that it will probably never have to grow.
            int capacity = tail == null ? 0 : Math.min(tail.end(), MAX_FIRST_CAPACITY);
            var id = new StreamId(millis, sequence);
            var node = new StreamNode(id, request, from, capacity + capacity / 16);
            node.append(millis, sequence, request, from);
            add(node);
        }
        count++;
    }

    static long stringBytes(Request request, int from) {
        long total = 0;
        for (int i = from; i < request.count(); i++) {
            total += request.get(i).length();
        }
        return total;
    }

    boolean delete(StreamId id) {
        StreamCursor cursor = find(id);
        if (cursor == null) {
            return false;
        }
        StreamNode node = cursor.node();
        node.delete(cursor.entry());
        count--;
        if (node.liveCount() == 0) {
            remove(node);
        }
        return true;
    }

    /**
     * Removes whole nodes from the oldest on, and returns how many entries they held. It keeps at
     * least {@code minCount} entries or, if {@code minId} is given, every entry from that ID on. It
     * removes at most {@code limit} entries.
     */
    long trimNodes(long minCount, @Nullable StreamId minId, long limit) {
        long before = count;
        while (head != null
                && (minId == null
                        ? count > minCount && count - head.liveCount() >= minCount
                        : head.isBefore(head.last(), minId))
                && before - count + head.liveCount() <= limit) {
            remove(head);
        }
        return before - count;
    }

    /** Trims as {@link #trimNodes} does, but with no limit, and then entry by entry. */
    long trimExactly(long minCount, @Nullable StreamId minId) {
        long before = count;
        trimNodes(minCount, minId, Long.MAX_VALUE);
        while (head != null && count > minCount) {
            StreamNode node = head.liveCount() == 0 ? requireNonNull(head.next) : head;
            if (minId != null && !node.isBefore(node.start(), minId)) {
                break;
            }
            if (head.liveCount() == 0) {
                remove(head);
            }
            node.delete(node.start());
            count--;
        }
        return before - count;
    }

    void addCopiesOf(StreamEntries other) {
        for (StreamNode node : other.nodes.values()) {
            addFilled(new StreamNode(node));
        }
    }

    /** Adds a node whose entries come after all others. */
    void addFilled(StreamNode node) {
        add(node);
        count += node.liveCount();
    }

    private @Nullable StreamNode nodeFor(StreamId id) {
        if (tail == null || !id.isBefore(tail.base)) {
            return tail;
        }
        Map.Entry<StreamId, StreamNode> floor = nodes.floorEntry(id);
        return floor == null ? head : floor.getValue();
    }

    private void add(StreamNode node) {
        StreamNode last = tail;
        if (last != null) {
            last.shrink();
        }
        nodes.put(node.base, node);
        if (last == null) {
            head = node;
        } else {
            bytesBeforeTail += last.memoryBytes();
            last.next = node;
        }
        node.previous = last;
        tail = node;
    }

    private void remove(StreamNode node) {
        nodes.remove(node.base);
        count -= node.liveCount();
        if (node.previous == null) {
            head = node.next;
        } else {
            node.previous.next = node.next;
        }
        if (node.next == null) {
            tail = node.previous;
            bytesBeforeTail -= tail == null ? 0 : tail.memoryBytes();
        } else {
            node.next.previous = node.previous;
            bytesBeforeTail -= node.memoryBytes();
        }
    }
}
