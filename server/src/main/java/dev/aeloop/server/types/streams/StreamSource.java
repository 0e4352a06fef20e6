package dev.aeloop.server.types.streams;

import dev.aeloop.server.storage.rdb.ListpackLayout;
import dev.aeloop.server.storage.rdb.Step;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Writes a stream as {@link StreamFormat} describes it. */
final class StreamSource implements Step.Source {
    private final Stream stream;
    private final NodeWriter nodes;
    private boolean begun;
    private boolean summarized;

    // What is left at each level. The innermost that has any goes first.
    private final Iterator<ConsumerGroup> groups;
    private Iterator<Pending> pending = Collections.emptyIterator();
    private @Nullable Collection<Consumer> uncountedConsumers;
    private Iterator<Consumer> consumers = Collections.emptyIterator();
    private Iterator<StreamId> owned = Collections.emptyIterator();

    StreamSource(Stream stream, ListpackLayout layout) {
        this.stream = stream;
        nodes = new NodeWriter(stream.entries.firstLiveNode(), layout);
        groups = stream.groups().iterator();
    }

    @Override
    public boolean writeTo(Step step) {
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

    private void writeSummary(Step step) {
        step.length(stream.entries.count());
        writeId(stream.lastId(), step);
        writeId(stream.entries.firstId(), step);
        writeId(stream.maxDeletedId, step);
        step.length(stream.addedCount);
        step.length(stream.groups().size());
    }

    /** Writes one thing, and tells whether there was one. */
    private boolean writeOfGroups(Step step) {
        if (owned.hasNext()) {
            writeRawId(owned.next(), step);
        } else if (pending.hasNext()) {
            Pending entry = pending.next();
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

    private void beginGroup(ConsumerGroup group, Step step) {
        step.string(group.name);
        writeId(group.lastDeliveredId, step);
        step.length(group.readCount);
        step.length(group.pending.size());
        pending = group.pending.values().iterator();
        uncountedConsumers = group.consumers();
    }

    private void beginConsumer(Consumer consumer, Step step) {
        step.string(consumer.name);
        step.fixed(consumer.seenMillis, Long.BYTES);
        step.fixed(consumer.activeMillis, Long.BYTES);
        step.length(consumer.pending.size());
        owned = consumer.pending.keySet().iterator();
    }

    private static void writeId(StreamId id, Step step) {
        step.length(id.millis());
        step.length(id.sequence());
    }

    static void writeRawId(StreamId id, Step step) {
        step.fixed(Long.reverseBytes(id.millis()), Long.BYTES);
        step.fixed(Long.reverseBytes(id.sequence()), Long.BYTES);
    }
}
