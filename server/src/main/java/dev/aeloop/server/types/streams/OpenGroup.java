package dev.aeloop.server.types.streams;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.propagation.Journal;
import dev.aeloop.server.storage.keyspace.KeyEvent;

/**
 * A consumer group that a command is changing. It journals the outcome of each change, since what a
 * read or a claim does depends on the time.
 */
final class OpenGroup {
    static final KeyEvent CREATECONSUMER =
            new KeyEvent(KeyEvent.Kind.STREAM, "xgroup-createconsumer", false);

    final Stream stream;
    final ConsumerGroup group;
    private final Call call;
    private final Bytes key;
    private final IdText ids;

    OpenGroup(Call call, Bytes key, Stream stream, ConsumerGroup group, IdText ids) {
        this.call = call;
        this.key = key;
        this.stream = stream;
        this.group = group;
        this.ids = ids;
    }

    /** Opens the group that words 1 and 2 name. */
    static OpenGroup of(Call call, IdText ids) {
        ConsumerGroup group = read(call);
        Stream stream = requireNonNull(call.db().edit(call.arg(1), Stream.class));
        return new OpenGroup(call, call.arg(1), stream, group, ids);
    }

    /** Returns the group that words 1 and 2 name, only to be read. */
    static ConsumerGroup read(Call call) {
        Stream stream = call.db().read(call.arg(1), Stream.class);
        ConsumerGroup group = stream == null ? null : stream.group(call.arg(2));
        if (group == null) {
            throw noKeyOrGroup(call.arg(1), call.arg(2), "");
        }
        return group;
    }

    static CommandException noKeyOrGroup(Bytes key, Bytes group, String context) {
        return new CommandException(
                "NOGROUP No such key '%s' or consumer group '%s'%s"
                        .formatted(key.quotable(), group.quotable(), context));
    }

    /** Returns the group that word 3 of a subcommand names, in the stream of word 2. */
    static ConsumerGroup ofSubcommand(Call call, Stream stream) {
        ConsumerGroup group = stream.group(call.arg(3));
        if (group == null) {
            throw new CommandException(
                    "NOGROUP No such consumer group '%s' for key name '%s'"
                            .formatted(call.arg(3).quotable(), call.arg(2).quotable()));
        }
        return group;
    }

    /** Returns a consumer, which is made if need be, and notes that it was seen. */
    Consumer meet(Bytes name) {
        Consumer consumer = group.consumer(name);
        if (consumer == null) {
            consumer = group.addConsumer(name, call.nowMillis());
            call.db().changed(key, CREATECONSUMER);
            call.journalAs("XGROUP").with("CREATECONSUMER").with(key).with(group.name).with(name);
        }
        consumer.seenMillis = call.nowMillis();
        return consumer;
    }

    /** Ends a change to one pending entry. */
    void delivered(Pending entry) {
        endClaim(
                beginClaim(entry.owner).with(ids.of(entry.id)),
                entry.deliveryMillis,
                entry.deliveryCount);
    }

    /** Begins to journal deliveries that differ only in their IDs, which are to follow. */
    Journal beginClaim(Consumer owner) {
        return call.journalAs("XCLAIM").with(key).with(group.name).with(owner.name).with(0);
    }

    void endClaim(Journal claim, long deliveryMillis, long deliveryCount) {
        claim.with("TIME").with(deliveryMillis);
        claim.with("RETRYCOUNT").with(deliveryCount).with("FORCE").with("JUSTID");
        call.db().changedQuietly(key, 1);
    }

    /** Drops an ID whose entry is gone, if it is pending. */
    void forget(StreamId id) {
        if (group.acknowledge(id)) {
            call.db().changedQuietly(key, 1);
            call.journalAs("XACK").with(key).with(group.name).with(ids.of(id));
        }
    }

    /** Ends a change to how far the group has read. */
    void moved() {
        call.db().changedQuietly(key, 1);
        call.journalAs("XGROUP")
                .with("SETID")
                .with(key)
                .with(group.name)
                .with(ids.of(group.lastDeliveredId))
                .with("ENTRIESREAD")
                .with(group.readCount);
    }
}
