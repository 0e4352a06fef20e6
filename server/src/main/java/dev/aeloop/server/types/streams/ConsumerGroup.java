package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.ValueFingerprint;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A consumer group: its last delivered ID, its consumers, and its pending entries list (PEL). */
final class ConsumerGroup {
    private static final int GROUP_BYTES = 280;
    private static final int CONSUMER_BYTES = 176;
    private static final int PENDING_BYTES = 152;

    final Bytes name;
    final MemoryEstimate memory;

    /** The pending entries of all its consumers. Only this class changes it. */
    final NavigableMap<StreamId, PendingEntry> pending = new TreeMap<>();

    StreamId lastDeliveredId = StreamId.MIN;

    /** The {@code entries-read} counter, or {@link StreamValue#UNKNOWN}. */
    long readCount;

    private final NavigableMap<Bytes, StreamConsumer> consumers = new TreeMap<>();

    ConsumerGroup(Bytes name, MemoryEstimate memory) {
        this.name = name;
        this.memory = memory;
        memory.add((long) GROUP_BYTES + name.length());
    }

    /** Returns its consumers in order of name. */
    Collection<StreamConsumer> consumers() {
        return consumers.values();
    }

    @Nullable StreamConsumer consumer(Bytes consumerName) {
        return consumers.get(consumerName);
    }

    StreamConsumer addConsumer(Bytes consumerName, long nowMillis) {
        var consumer = new StreamConsumer(consumerName.copy(), nowMillis);
        consumers.put(consumer.name, consumer);
        memory.add((long) CONSUMER_BYTES + consumerName.length());
        return consumer;
    }

    /** Removes a consumer, and with it its pending entries. */
    void removeConsumer(StreamConsumer consumer) {
        consumer.pending.keySet().forEach(pending::remove);
        consumers.remove(consumer.name);
        long pendingBytes = (long) PENDING_BYTES * consumer.pending.size();
        memory.add(-(pendingBytes + CONSUMER_BYTES + consumer.name.length()));
    }

    /** Makes an entry pending for this consumer, whoever had it before. */
    PendingEntry assign(StreamId id, StreamConsumer owner, long deliveryMillis) {
        PendingEntry entry = pending.get(id);
        if (entry == null) {
            entry = new PendingEntry(id, owner);
            pending.put(id, entry);
            memory.add(PENDING_BYTES);
        } else {
            entry.owner.pending.remove(id);
            entry.owner = owner;
        }
        owner.pending.put(entry.id, entry);
        entry.deliveryMillis = deliveryMillis;
        return entry;
    }

    /** Removes an entry from the PEL, and tells whether it was there. */
    boolean acknowledge(StreamId id) {
        PendingEntry entry = pending.remove(id);
        if (entry != null) {
            entry.owner.pending.remove(id);
            memory.add(-PENDING_BYTES);
        }
        return entry != null;
    }

    /** Records that the stream's next entry, {@code id}, has been delivered. */
    void advanceTo(StreamId id, StreamValue stream) {
        long count = isReadCountValid(stream) ? readCount + 1 : stream.addedUpTo(id);
        // A client can set the counts so high that they overflow.
        readCount = Math.max(count, StreamValue.UNKNOWN);
        lastDeliveredId = id;
    }

    /** Returns how many entries are yet to be delivered, or null if only a scan could tell. */
    @Nullable Long lag(StreamValue stream) {
        if (stream.addedCount == 0 || stream.entries.count() == 0) {
            return 0L;
        }
        long read = isReadCountValid(stream) ? readCount : stream.addedUpTo(lastDeliveredId);
        return read == StreamValue.UNKNOWN ? null : stream.addedCount - read;
    }

    private boolean isReadCountValid(StreamValue stream) {
        return readCount != StreamValue.UNKNOWN && stream.isWholeFrom(lastDeliveredId);
    }

    /** Adds all but the consumers' seen times, which change without being propagated. */
    void addTo(ValueFingerprint fingerprint) {
        fingerprint.add(name);
        lastDeliveredId.addTo(fingerprint);
        fingerprint.add(readCount);
        if (fingerprint.addSize(consumers.size())) {
            for (StreamConsumer consumer : consumers()) {
                fingerprint.add(consumer.name);
                fingerprint.add(consumer.activeMillis);
            }
        }
        if (fingerprint.addSize(pending.size())) {
            for (PendingEntry entry : pending.values()) {
                entry.id.addTo(fingerprint);
                fingerprint.add(entry.owner.name);
                fingerprint.add(entry.deliveryMillis);
                fingerprint.add(entry.deliveryCount);
            }
        }
    }

    void addCopiesOf(ConsumerGroup other) {
        for (StreamConsumer theirs : other.consumers()) {
            StreamConsumer mine = addConsumer(theirs.name, theirs.seenMillis);
            mine.activeMillis = theirs.activeMillis;
            for (PendingEntry entry : theirs.pending.values()) {
                assign(entry.id, mine, entry.deliveryMillis).deliveryCount = entry.deliveryCount;
            }
        }
    }
}
