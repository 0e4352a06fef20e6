package dev.aeloop.server.types.streams;

import dev.aeloop.server.storage.rdb.ListpackLayout;
import dev.aeloop.server.storage.rdb.WriteStep;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Writes a stream as {@link StreamRdbCodec} describes it. */
final class StreamRdbSource implements WriteStep.Source {
    private final StreamValue stream;
    private final StreamNodeWriter nodes;
    private boolean begun;
    private boolean summarized;

    // What remains to write at each level of nesting. The innermost goes first.
    private final Iterator<ConsumerGroup> groups;
    private Iterator<PendingEntry> pending = Collections.emptyIterator();
    private @Nullable Collection<StreamConsumer> uncountedConsumers;
    private Iterator<StreamConsumer> consumers = Collections.emptyIterator();
    private Iterator<StreamId> owned = Collections.emptyIterator();

    StreamRdbSource(StreamValue stream, ListpackLayout layout) {
        this.stream = stream;
        nodes = new StreamNodeWriter(stream.entries.firstLiveNode(), layout);
        groups = stream.groups().iterator();
    }

    @Override
    public boolean writeTo(WriteStep step) {
        if (!begun) {
            begun = true;
            step.length(stream.entries.liveNodeCount());
        }
        if (nodes.writeTo(step)) {
            return true;
        }
        if (!summarized) {
            summarized = true;
            writeSummary(step);
        }
        while (step.hasRoom()) {
            if (!writeOfGroups(step)) {
                return false;
            }
        }
        return true;
    }

    private void writeSummary(WriteStep step) {
        step.length(stream.entries.count());
        writeId(stream.lastId(), step);
        writeId(stream.entries.firstId(), step);
        writeId(stream.maxDeletedId, step);
        step.length(stream.addedCount);
        step.length(stream.groups().size());
    }

    /** Writes the next group, pending entry, consumer or ID, and tells whether there was one. */
    private boolean writeOfGroups(WriteStep step) {
        if (owned.hasNext()) {
            writeRawId(owned.next(), step);
        } else if (pending.hasNext()) {
            PendingEntry entry = pending.next();
            writeRawId(entry.id, step);
            step.fixed(entry.deliveryMillis, Long.BYTES);
            step.length(entry.deliveryCount);
        } else if (uncountedConsumers != null) {
            step.length(uncountedConsumers.size());
            consumers = uncountedConsumers.iterator();
            uncountedConsumers = null;
        } else if (consumers.hasNext()) {
            beginConsumer(consumers.next(), step);
        } else if (groups.hasNext()) {
            beginGroup(groups.next(), step);
        } else {
            return false;
        }
        return true;
    }

    private void beginGroup(ConsumerGroup group, WriteStep step) {
        step.string(group.name);
        writeId(group.lastDeliveredId, step);
        step.length(group.readCount);
        step.length(group.pending.size());
        pending = group.pending.values().iterator();
        uncountedConsumers = group.consumers();
    }

    private void beginConsumer(StreamConsumer consumer, WriteStep step) {
        step.string(consumer.name);
        step.fixed(consumer.seenMillis, Long.BYTES);
        step.fixed(consumer.activeMillis, Long.BYTES);
        step.length(consumer.pending.size());
        owned = consumer.pending.keySet().iterator();
    }

    private static void writeId(StreamId id, WriteStep step) {
        step.length(id.millis());
        step.length(id.sequence());
    }

    static void writeRawId(StreamId id, WriteStep step) {
        step.fixed(Long.reverseBytes(id.millis()), Long.BYTES);
        step.fixed(Long.reverseBytes(id.sequence()), Long.BYTES);
    }
}
