package dev.aeloop.server.types.streams;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Yields the commands that rebuild a stream in an AOF rewrite. The stream must not change
 * meanwhile, but its pages may move.
 *
 * <p>The groups come first. Then each entry is added in order of ID, and at once claimed in the
 * groups where it is pending. XCLAIM drops a pending ID whose entry was deleted, so a placeholder
 * entry is added for such an ID, and removed after the claims.
 */
public final class StreamAofRewrite implements Iterator<List<Bytes>> {
    private final Bytes key;
    private final StreamValue stream;
    private final Queue<List<Bytes>> ready = new ArrayDeque<>();

    // What remains, in the order in which it is written.
    private final Iterator<ConsumerGroup> groups;
    private Iterator<StreamConsumer> consumers = Collections.emptyIterator();
    private final StreamCursor cursor;
    private boolean hasEntry;
    private final Queue<Claim> claims = new PriorityQueue<>(Comparator.comparing(Claim::id));
    private @Nullable Iterator<ConsumerGroup> unfinishedGroups;

    private Bytes groupName = new Bytes();
    private @Nullable StreamId addedId;
    private boolean isPlaceholder;
    private boolean hasAddedEntry;

    /** The next pending entry of one group. */
    private record Claim(StreamId id, int group, long record) {}

    public StreamAofRewrite(Bytes key, StreamValue stream) {
        this.key = key;
        this.stream = stream;
        groups = stream.groups().iterator();
        cursor = stream.entries.forward(StreamId.MIN, StreamId.MAX);
        hasEntry = cursor.next();
        if (!hasEntry && !groups.hasNext()) {
            add("XADD", key, "MAXLEN", 0, "0-1", "x", "y");
        }
    }

    @Override
    public boolean hasNext() {
        if (ready.isEmpty()) {
            prepareNext();
        }
        return !ready.isEmpty();
    }

    /** Must follow a call of {@link #hasNext}. */
    @Override
    public List<Bytes> next() {
        return ready.remove();
    }

    private void prepareNext() {
        Claim claim = claims.peek();
        if (consumers.hasNext()) {
            add("XGROUP", "CREATECONSUMER", key, groupName, consumers.next().name());
        } else if (groups.hasNext()) {
            createGroup(groups.next());
        } else if (claim != null && claim.id.equals(addedId)) {
            claim(claims.remove());
        } else if (isPlaceholder) {
            removePlaceholder();
        } else if (claim != null && (!hasEntry || claim.id.isBefore(cursor.id()))) {
            addedId = claim.id;
            isPlaceholder = true;
            add("XADD", key, claim.id, "x", "y");
        } else if (hasEntry) {
            addEntry();
        } else if (unfinishedGroups == null) {
            unfinishedGroups = stream.groups().iterator();
            add(
                    "XSETID",
                    key,
                    stream.lastId(),
                    "ENTRIESADDED",
                    stream.addedCount(),
                    "MAXDELETEDID",
                    stream.maxDeletedId());
        } else if (unfinishedGroups.hasNext()) {
            ConsumerGroup group = unfinishedGroups.next();
            StreamId id = group.lastDeliveredId();
            add("XGROUP", "SETID", key, group.name(), id, "ENTRIESREAD", group.readCount());
        }
    }

    private void createGroup(ConsumerGroup group) {
        groupName = group.name();
        add("XGROUP", "CREATE", key, groupName, group.lastDeliveredId(), "MKSTREAM");
        consumers = group.consumers().iterator();
        queueClaim(group, group.pending.first());
    }

    private void queueClaim(ConsumerGroup group, long record) {
        if (record != IdTree.NO_RECORD) {
            claims.add(new Claim(group.pending.id(record), group.page, record));
        }
    }

    private void claim(Claim claim) {
        ConsumerGroup group = stream.groupAt(claim.group);
        PendingEntry entry = group.pendingAt(claim.record);
        List<Bytes> words = add("XCLAIM", key, group.name(), group.ownerOf(entry).name(), 0);
        words.addAll(words(entry.id(), "TIME", entry.deliveryMillis()));
        words.addAll(words("RETRYCOUNT", entry.deliveryCount(), "JUSTID", "FORCE"));
        queueClaim(group, group.pending.nextAfterSaving(claim.record));
    }

    /** One before the first entry is trimmed, since XDEL would raise max-deleted-entry-id. */
    private void removePlaceholder() {
        isPlaceholder = false;
        if (hasAddedEntry) {
            add("XDEL", key, requireNonNull(addedId));
        } else {
            add("XTRIM", key, "MAXLEN", 0);
        }
    }

    private void addEntry() {
        cursor.resume();
        addedId = cursor.id();
        hasAddedEntry = true;
        add("XADD", key, addedId).addAll(cursor.fields());
        int node = cursor.node();
        hasEntry = cursor.next();
        if (cursor.node() != node) {
            stream.entries.nodes.markSaved(node);
        }
    }

    private List<Bytes> add(Object... words) {
        List<Bytes> command = words(words);
        ready.add(command);
        return command;
    }

    private static List<Bytes> words(Object... words) {
        List<Bytes> command = new ArrayList<>();
        for (Object word : words) {
            command.add(word instanceof Bytes bytes ? bytes : Bytes.of(word.toString()));
        }
        return command;
    }
}
