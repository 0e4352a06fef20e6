package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.ValueFingerprint;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A stream: its entries, its ID and count metadata, and its consumer groups. */
public final class StreamValue implements Value {
    /** Stands for a count of entries that deletions have made impossible to work out. */
    static final long UNKNOWN = -1;

    private static final int OVERHEAD_BYTES = 200;

    final StreamEntries entries = new StreamEntries();

    /** Counts every entry that was ever added. */
    long addedCount;

    /** The greatest ID that XDEL has removed. Trimming does not count. */
    StreamId maxDeletedId = StreamId.MIN;

    private final NavigableMap<Bytes, ConsumerGroup> groups = new TreeMap<>();
    private final MemoryEstimate groupsMemory = new MemoryEstimate(null);
    // Not a StreamId, so that XADD makes no garbage.
    private long lastMillis;
    private long lastSequence;

    /** Visits each entry in order, with its ID and its alternating field names and values. */
    public void forEach(BiConsumer<Bytes, List<Bytes>> visitor) {
        var ids = new StreamIdFormatter();
        StreamCursor cursor = entries.forward(StreamId.MIN, StreamId.MAX);
        while (cursor.next()) {
            visitor.accept(ids.of(cursor.id()), cursor.node().fields(cursor.entry()));
        }
    }

    /** Returns the last generated ID, which a new entry's must exceed. */
    StreamId lastId() {
        return new StreamId(lastMillis, lastSequence);
    }

    long lastMillis() {
        return lastMillis;
    }

    long lastSequence() {
        return lastSequence;
    }

    void setLastId(StreamId id) {
        lastMillis = id.millis();
        lastSequence = id.sequence();
    }

    /** Adds the entry whose names and values begin at word {@code from}. */
    void append(long millis, long sequence, Request request, int from, StreamNodeLimits limits) {
        entries.append(millis, sequence, request, from, limits);
        lastMillis = millis;
        lastSequence = sequence;
        addedCount++;
    }

    boolean delete(StreamId id) {
        boolean deleted = entries.delete(id);
        if (deleted && maxDeletedId.isBefore(id)) {
            maxDeletedId = id;
        }
        return deleted;
    }

    /** Tells whether no entry from this ID on has been trimmed or deleted. */
    boolean isWholeFrom(StreamId id) {
        return !id.isBefore(entries.firstId())
                && (maxDeletedId.isBefore(id) || maxDeletedId.equals(StreamId.MIN));
    }

    /** Returns how many entries were ever added up to this ID, or {@link #UNKNOWN}. */
    long addedUpTo(StreamId id) {
        int order = id.compareTo(lastMillis, lastSequence);
        if (addedCount == 0 || order == 0 || (order < 0 && entries.count() == 0)) {
            return addedCount;
        }
        StreamId firstId = entries.firstId();
        if (order > 0 || firstId.isBefore(id) || !isWholeFrom(firstId)) {
            return UNKNOWN;
        }
        return addedCount - entries.count() + (id.equals(firstId) ? 1 : 0);
    }

    /** Returns its groups in order of name. */
    Collection<ConsumerGroup> groups() {
        return groups.values();
    }

    @Nullable ConsumerGroup group(Bytes name) {
        return groups.get(name);
    }

    ConsumerGroup addGroup(Bytes name, StreamId lastDeliveredId, long readCount) {
        var group = new ConsumerGroup(name.copy(), new MemoryEstimate(groupsMemory));
        group.lastDeliveredId = lastDeliveredId;
        group.readCount = readCount;
        groups.put(group.name, group);
        return group;
    }

    void removeGroup(ConsumerGroup group) {
        groups.remove(group.name);
        group.memory.release();
    }

    @Override
    public Type type() {
        return Type.STREAM;
    }

    @Override
    public String encoding() {
        return "stream";
    }

    @Override
    public long memoryBytes() {
        return OVERHEAD_BYTES + entries.memoryBytes() + groupsMemory.bytes();
    }

    /** Returns false: an empty stream keeps its key, for its last ID and its groups. */
    @Override
    public boolean isEmptyCollection() {
        return false;
    }

    @Override
    public void addTo(
            ValueFingerprint
                    fingerprint) { // Entries are only added and removed, never edited, so the
        // counts are enough.
        fingerprint.add(addedCount);
        fingerprint.add(entries.count());
        lastId().addTo(fingerprint);
        maxDeletedId.addTo(fingerprint);
        if (fingerprint.addSize(groups.size())) {
            groups().forEach(group -> group.addTo(fingerprint));
        }
    }

    @Override
    public StreamValue copy() {
        var copy = new StreamValue();
        copy.entries.addCopiesOf(entries);
        copy.setLastId(lastId());
        copy.addedCount = addedCount;
        copy.maxDeletedId = maxDeletedId;
        for (ConsumerGroup group : groups()) {
            copy.addGroup(group.name, group.lastDeliveredId, group.readCount).addCopiesOf(group);
        }
        return copy;
    }
}
