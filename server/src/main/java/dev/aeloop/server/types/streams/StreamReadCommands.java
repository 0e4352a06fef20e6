package dev.aeloop.server.types.streams;

import static dev.aeloop.server.dispatch.command.Flag.BLOCKING;
import static dev.aeloop.server.dispatch.command.Flag.READONLY;
import static dev.aeloop.server.dispatch.command.Flag.WRITE;
import static dev.aeloop.server.dispatch.command.KeyUse.READS;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.ReplyWriter;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.blocking.Blocking;
import dev.aeloop.server.dispatch.blocking.Wait;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Family;
import dev.aeloop.server.dispatch.command.Group;
import dev.aeloop.server.dispatch.command.KeySpec;
import dev.aeloop.server.dispatch.propagation.Journal;
import dev.aeloop.server.storage.keyspace.Type;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads what is new in streams, alone or as one of a group, and waits if there is nothing. */
public final class StreamReadCommands implements Family {
    private static final String OPTIONS = "[COUNT count] [BLOCK milliseconds] ";
    private static final String STREAMS = "STREAMS key [key ...] id [id ...]";

    /** What {@code >} stands for. No pending entry could come after it. */
    private static final StreamId UNDELIVERED = StreamId.MAX;

    private final Blocking blocking;
    private final IdText ids = new IdText();

    /** One stream of a request, and the ID to read on from. */
    private record Source(Bytes key, @Nullable Stream stream, StreamId after) {}

    public StreamReadCommands(Blocking blocking) {
        this.blocking = blocking;
    }

    @Override
    public Group group() {
        return Group.STREAM;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("xread " + OPTIONS + STREAMS, -4, this::xread)
                .is(READONLY, BLOCKING)
                .keys(keysAfterStreams(1))
                .findsKeysBy(StreamReadCommands::findKeys)
                .does("Returns the entries after an ID in each stream, or waits for some.");
        String xreadgroup = "xreadgroup GROUP group consumer " + OPTIONS + "[NOACK] " + STREAMS;
        commands.add(xreadgroup, -7, this::xreadgroup)
                .is(WRITE, BLOCKING)
                .keys(keysAfterStreams(4))
                .findsKeysBy(StreamReadCommands::findKeys)
                .does("Gives a consumer entries that are new to its group, or its pending ones.");
    }

    private static KeySpec keysAfterStreams(int searchFrom) {
        var start = new KeySpec.AfterKeyword("streams", searchFrom);
        return new KeySpec(start, new KeySpec.Range(-1, 1, 2), READS);
    }

    /** A group or a consumer may be called "streams", so a search for the word is not enough. */
    private static List<KeySpec.Key> findKeys(Request request) {
        int at = 1;
        while (at < request.count() && !request.get(at).is("streams")) {
            at += request.get(at).is("group") ? 3 : request.get(at).is("noack") ? 1 : 2;
        }
        List<KeySpec.Key> keys = new ArrayList<>();
        int following = request.count() - at - 1;
        for (int i = 1; i <= following / 2; i++) {
            keys.add(new KeySpec.Key(at + i, READS));
        }
        return keys;
    }

    private void xread(Call call) {
        ReadOptions options = ReadOptions.parse(call, false);
        List<Source> sources = sources(call, options);
        ReplyWriter reply = call.reply();
        int start = reply.size();
        int served = 0;
        for (Source source : sources) {
            if (source.stream != null && source.after.isBefore(source.stream.lastId())) {
                int mark = beginStream(reply, source.key);
                Cursor cursor = source.stream.entries.forward(source.after.next(), StreamId.MAX);
                if (cursor.writeUpTo(options.count(), reply, ids) > 0) {
                    served++;
                } else {
                    reply.truncate(mark);
                }
            }
        }
        if (served == 0 && options.blocks() && call.mayBlock()) {
            blocking.block(call, wait(call, options).retrying(pinned(call, options, sources)));
        } else {
            endStreams(reply, start, served);
        }
    }

    /** Returns the request with each {@code $} replaced by the ID that it means now. */
    private Request pinned(Call call, ReadOptions options, List<Source> sources) {
        List<Bytes> words = new ArrayList<>(call.argsFrom(0).subList(0, options.idsAt()));
        sources.forEach(source -> words.add(ids.of(source.after).copy()));
        return Request.of(words).copy();
    }

    private void xreadgroup(Call call) {
        ReadOptions options = ReadOptions.parse(call, true);
        List<Source> sources = sources(call, options);
        ReplyWriter reply = call.reply();
        int start = reply.size();
        int served = 0;
        for (Source source : sources) {
            Stream stream = requireNonNull(call.db().edit(source.key, Stream.class));
            ConsumerGroup group = requireNonNull(stream.group(call.arg(options.groupAt())));
            var open = new OpenGroup(call, source.key, stream, group, ids);
            Consumer consumer = open.meet(call.arg(options.groupAt() + 1));
            if (!source.after.equals(UNDELIVERED)) {
                beginStream(reply, source.key);
                redeliver(call, open, consumer, source.after, options.count());
                served++;
            } else if (group.lastDeliveredId.isBefore(stream.lastId())) {
                Cursor cursor = stream.entries.forward(group.lastDeliveredId.next(), StreamId.MAX);
                if (cursor.next()) {
                    beginStream(reply, source.key);
                    deliver(call, open, consumer, cursor, options);
                    served++;
                }
            }
        }
        if (served == 0 && options.blocks() && call.mayBlock()) {
            blocking.block(call, wait(call, options).alsoWhenGone());
        } else {
            endStreams(reply, start, served);
        }
    }

    /** Hands out the entry that the cursor is at, and those after it. */
    private void deliver(
            Call call, OpenGroup open, Consumer consumer, Cursor cursor, ReadOptions options) {
        // The reply comes first: if it is too large to write, nothing counts as delivered.
        List<StreamId> delivered = new ArrayList<>();
        int mark = call.reply().size();
        do {
            cursor.write(call.reply(), ids);
            delivered.add(cursor.id());
        } while (delivered.size() < options.count() && cursor.next());
        call.reply().arrayAt(mark, delivered.size());

        if (!options.noAck()) {
            Journal claim = open.beginClaim(consumer);
            for (StreamId id : delivered) {
                open.group.assign(id, consumer, call.nowMillis()).deliveryCount = 1;
                claim.with(ids.of(id));
            }
            open.endClaim(claim, call.nowMillis(), 1);
            consumer.activeMillis = call.nowMillis();
        }
        for (StreamId id : delivered) {
            open.group.advanceTo(id, open.stream);
        }
        open.moved();
    }

    private void redeliver(
            Call call, OpenGroup open, Consumer consumer, StreamId after, long maxCount) {
        ReplyWriter reply = call.reply();
        int mark = reply.size();
        long count = 0;
        for (Pending entry : consumer.pending.tailMap(after, false).values()) {
            Cursor cursor = open.stream.entries.find(entry.id);
            if (cursor == null) {
                reply.array(2);
                reply.bulk(ids.of(entry.id));
                reply.nilArray();
            } else {
                cursor.write(reply, ids);
                entry.deliveryMillis = call.nowMillis();
                entry.countDelivery();
                open.delivered(entry);
            }
            if (++count == maxCount) {
                break;
            }
        }
        reply.arrayAt(mark, count);
    }

    /** Checks every key and ID, before any stream is read. */
    private static List<Source> sources(Call call, ReadOptions options) {
        List<Source> sources = new ArrayList<>(options.keyCount());
        for (int i = 0; i < options.keyCount(); i++) {
            Bytes key = call.arg(options.keysAt() + i);
            Bytes id = call.arg(options.idsAt() + i);
            Stream stream = call.db().read(key, Stream.class);
            if (options.groupAt() == 0) {
                sources.add(new Source(key, stream, idToReadAfter(id, stream)));
                continue;
            }
            Bytes group = call.arg(options.groupAt());
            if (stream == null || stream.group(group) == null) {
                throw OpenGroup.noKeyOrGroup(key, group, " in XREADGROUP with GROUP option");
            }
            sources.add(new Source(key, stream, idToDeliverAfter(id)));
        }
        return sources;
    }

    private static StreamId idToReadAfter(Bytes word, @Nullable Stream stream) {
        if (word.is(">")) {
            throw new CommandException(
                    "ERR The > ID can be specified only when calling XREADGROUP using the GROUP"
                            + " <group> <consumer> option.");
        }
        if (word.is("$")) {
            return stream == null ? StreamId.MIN : stream.lastId();
        }
        return Ids.exact(word);
    }

    private static StreamId idToDeliverAfter(Bytes word) {
        if (word.is("$")) {
            throw new CommandException(
                    "ERR The $ ID is meaningless in the context of XREADGROUP: you want to read the"
                            + " history of this consumer by specifying a proper ID, or use the > ID"
                            + " to get new messages. The $ ID would just return an empty result"
                            + " set.");
        }
        return word.is(">") ? UNDELIVERED : Ids.exact(word);
    }

    private static Wait wait(Call call, ReadOptions options) {
        List<Bytes> keys = call.argsFrom(options.keysAt()).subList(0, options.keyCount());
        return new Wait(keys, Type.STREAM, options.timeoutMillis());
    }

    /** Writes what comes before a stream's entries, and returns the mark for taking it back. */
    private static int beginStream(ReplyWriter reply, Bytes key) {
        int mark = reply.size();
        if (!reply.isResp3()) {
            reply.array(2);
        }
        reply.bulk(key);
        return mark;
    }

    private static void endStreams(ReplyWriter reply, int start, int count) {
        if (count == 0) {
            reply.nilArray();
        } else if (reply.isResp3()) {
            reply.mapAt(start, count);
        } else {
            reply.arrayAt(start, count);
        }
    }
}
