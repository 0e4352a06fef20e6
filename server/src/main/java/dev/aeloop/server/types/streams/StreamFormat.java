package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.Form;
import dev.aeloop.server.storage.rdb.Format;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import dev.aeloop.server.storage.rdb.RdbInput;
import dev.aeloop.server.storage.rdb.Step;
import dev.aeloop.server.storage.rdb.ValueWriter;
import java.io.IOException;

/**
 * Streams in RDB. A number in brackets is the first form that has that part.
 *
 * <pre>
 * stream   = count node... length last-id [2: first-id max-deleted-id added] count group...
 *            [4: what is known of idempotent producers]
 * group    = name last-id [2: read] count pending... count consumer... [5: count raw-id...]
 * pending  = raw-id time deliveries
 * consumer = name seen-time [3: active-time] count raw-id...
 * </pre>
 *
 * <p>Counters and times are brought into range and never refused, since clients can make any server
 * overflow them, and its file must still load.
 */
public final class StreamFormat implements Format {
    private final Config config;

    public StreamFormat(Config config) {
        this.config = config;
    }

    @Override
    public ValueWriter writerOf(Value value) {
        return writerOf(value, ListpackLayout.of(config));
    }

    @Override
    public ValueWriter writerOf(Value value, ListpackLayout layout) {
        return Step.writer(Form.STREAM_3, new StreamSource((Stream) value, layout));
    }

    @Override
    public Value read(Form form, RdbInput in) throws IOException {
        var stream = new Stream();
        var nodes = new NodeReader(in, stream.entries);
        for (long count = in.count(); count > 0; count--) {
            nodes.read();
        }
        long length = in.number();
        if (length != stream.entries.count()) {
            throw in.damage("a stream's length is not the number of its entries");
        }
        stream.setLastId(id(in));
        if (stream.entries.hasAfter(stream.lastId())) {
            throw in.damage("a stream has an entry past its last ID");
        }
        stream.addedCount = length;
        if (has(form, Form.STREAM_2)) {
            id(in); // The first ID, which the entries tell.
            stream.maxDeletedId = id(in);
            long added = in.number();
            stream.addedCount = Long.compareUnsigned(added, length) < 0 ? length : added;
        }
        for (long count = in.count(); count > 0; count--) {
            readGroup(form, in, stream);
        }
        if (has(form, Form.STREAM_4)) {
            skipProducers(in);
        }
        return stream;
    }

    private static boolean has(Form form, Form first) {
        return form.code() >= first.code();
    }

    private static void readGroup(Form form, RdbInput in, Stream stream) throws IOException {
        Bytes name = in.string();
        if (stream.group(name) != null) {
            throw in.damage("a stream has a group twice");
        }
        StreamId lastId = id(in);
        long readCount = has(form, Form.STREAM_2) ? in.number() : stream.addedUpTo(lastId);
        ConsumerGroup group = stream.addGroup(name, lastId, Math.max(readCount, Stream.UNKNOWN));

        // The owners come later.
        var nobody = new Consumer(new Bytes(), 0);
        for (long count = in.count(); count > 0; count--) {
            StreamId id = rawId(in);
            if (group.pending.containsKey(id)) {
                throw in.damage("a consumer group has a pending entry twice");
            }
            Pending entry = group.assign(id, nobody, Math.max(in.word(), 0));
            long deliveries = in.number();
            entry.deliveryCount = deliveries < 0 ? Long.MAX_VALUE : deliveries;
        }
        for (long count = in.count(); count > 0; count--) {
            readConsumer(form, in, group, nobody);
        }
        if (has(form, Form.STREAM_5) && in.count() > 0) {
            throw in.damage("a stream entry that XNACK has released is not supported");
        }
        if (!nobody.pending.isEmpty()) {
            throw in.damage("a consumer group has a pending entry that no consumer has");
        }
    }

    private static void readConsumer(Form form, RdbInput in, ConsumerGroup group, Consumer nobody)
            throws IOException {
        Bytes name = in.string();
        if (group.consumer(name) != null) {
            throw in.damage("a consumer group has a consumer twice");
        }
        Consumer consumer = group.addConsumer(name, Math.max(in.word(), 0));
        consumer.activeMillis =
                has(form, Form.STREAM_3)
                        ? Math.max(in.word(), Consumer.NEVER)
                        : consumer.seenMillis;
        for (long count = in.count(); count > 0; count--) {
            Pending entry = nobody.pending.get(rawId(in));
            if (entry == null) {
                throw in.damage("a consumer has an entry that is another's, or is not pending");
            }
            group.assign(entry.id, consumer, entry.deliveryMillis);
        }
    }

    /** Only XADD's IDMP options, which we lack, could use this. */
    private static void skipProducers(RdbInput in) throws IOException {
        in.number(); // For how long their IDs are kept,
        in.number(); // and how many.
        for (long producers = in.count(); producers > 0; producers--) {
            in.string();
            for (long ids = in.count(); ids > 0; ids--) {
                in.string();
                id(in);
            }
        }
        in.number(); // How many were added,
        in.number(); // and how many were repeats.
    }

    private static StreamId id(RdbInput in) throws IOException {
        return new StreamId(in.number(), in.number());
    }

    private static StreamId rawId(RdbInput in) throws IOException {
        return new StreamId(Long.reverseBytes(in.word()), Long.reverseBytes(in.word()));
    }
}
