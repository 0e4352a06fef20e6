package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Yields the commands that rebuild a stream in an AOF rewrite. The stream must not change
 * meanwhile.
 *
 * <p>XCLAIM drops a pending ID whose entry was deleted. So a placeholder entry is added for each
 * such ID, and removed at the end.
 */
public final class StreamAofRewrite implements Iterator<List<Bytes>> {
    private final Bytes key;
    private final StreamValue stream;
    private final Queue<Iterator<List<Bytes>>> parts = new ArrayDeque<>();

    public StreamAofRewrite(Bytes key, StreamValue stream) {
        this.key = key;
        this.stream = stream;
        NavigableSet<StreamId> placeholders = deletedPendingIds();
        long count = stream.entries.count();
        if (count == 0 && placeholders.isEmpty()) {
            add(command("XADD", key, "MAXLEN", 0, "0-1", "x", "y"));
        }
        parts.add(new Additions(new TreeSet<>(placeholders)));
        stream.groups().forEach(this::addGroup);
        if (!placeholders.isEmpty()) {
            // Those before the first entry are trimmed, since XDEL would raise
            // max-deleted-entry-id.
            if (count > 0) {
                addEach(
                        placeholders.tailSet(stream.entries.firstId()),
                        id -> command("XDEL", key, id));
            }
            add(command("XTRIM", key, "MAXLEN", count));
        }
        add(
                command(
                        "XSETID",
                        key,
                        stream.lastId(),
                        "ENTRIESADDED",
                        stream.addedCount,
                        "MAXDELETEDID",
                        stream.maxDeletedId));
        addEach(
                stream.groups(),
                group ->
                        command(
                                "XGROUP",
                                "SETID",
                                key,
                                group.name,
                                group.lastDeliveredId,
                                "ENTRIESREAD",
                                group.readCount));
    }

    @Override
    public boolean hasNext() {
        while (!parts.isEmpty() && !parts.element().hasNext()) {
            parts.remove();
        }
        return !parts.isEmpty();
    }

    /** Must follow a call of {@link #hasNext}. */
    @Override
    public List<Bytes> next() {
        return parts.element().next();
    }

    private NavigableSet<StreamId> deletedPendingIds() {
        NavigableSet<StreamId> ids = new TreeSet<>();
        for (ConsumerGroup group : stream.groups()) {
            for (StreamId id : group.pending.keySet()) {
                if (stream.entries.find(id) == null) {
                    ids.add(id);
                }
            }
        }
        return ids;
    }

    private void addGroup(ConsumerGroup group) {
        add(command("XGROUP", "CREATE", key, group.name, group.lastDeliveredId));
        addEach(
                group.consumers(),
                consumer -> command("XGROUP", "CREATECONSUMER", key, group.name, consumer.name));
        addEach(group.pending.values(), entry -> claim(group, entry));
    }

    private List<Bytes> claim(ConsumerGroup group, PendingEntry entry) {
        List<Bytes> words = command("XCLAIM", key, group.name, entry.owner.name, 0, entry.id);
        words.addAll(command("TIME", entry.deliveryMillis, "RETRYCOUNT", entry.deliveryCount));
        words.addAll(command("JUSTID", "FORCE"));
        return words;
    }

    private void add(List<Bytes> command) {
        parts.add(List.of(command).iterator());
    }

    private <T> void addEach(Collection<T> things, Function<T, List<Bytes>> command) {
        parts.add(things.stream().map(command).iterator());
    }

    private static List<Bytes> command(Object... words) {
        List<Bytes> command = new ArrayList<>();
        for (Object word : words) {
            command.add(word instanceof Bytes bytes ? bytes : Bytes.of(word.toString()));
        }
        return command;
    }

    /** The XADDs of the entries and the placeholders, in order of ID. */
    private final class Additions implements Iterator<List<Bytes>> {
        private final NavigableSet<StreamId> placeholders;
        private final StreamCursor cursor = stream.entries.forward(StreamId.MIN, StreamId.MAX);
        private boolean hasEntry = cursor.next();

        Additions(NavigableSet<StreamId> placeholders) {
            this.placeholders = placeholders;
        }

        @Override
        public boolean hasNext() {
            return hasEntry || !placeholders.isEmpty();
        }

        @Override
        public List<Bytes> next() {
            if (!hasEntry
                    || (!placeholders.isEmpty() && placeholders.first().isBefore(cursor.id()))) {
                StreamId id = placeholders.first();
                placeholders.remove(id);
                return command("XADD", key, id, "x", "y");
            }
            List<Bytes> words = command("XADD", key, cursor.id());
            words.addAll(cursor.node().fields(cursor.entry()));
            hasEntry = cursor.next();
            return words;
        }
    }
}
