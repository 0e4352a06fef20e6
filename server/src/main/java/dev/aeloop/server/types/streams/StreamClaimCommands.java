package dev.aeloop.server.types.streams;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.DELETES_FROM;
import static dev.aeloop.server.dispatch.metadata.KeyUse.UPDATES;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.CommandTips;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Hands pending entries from one consumer to another. */
public final class StreamClaimCommands implements CommandFamily {
    private static final long NOT_GIVEN = -1;
    private static final long DEFAULT_COUNT = 100;
    private static final long MAX_COUNT = Long.MAX_VALUE / 16;
    private static final long ATTEMPTS_PER_CLAIM = 10;

    private final StreamIdFormatter ids = new StreamIdFormatter();

    /** How a request wants its entries claimed. */
    private static final class Terms {
        long minIdleMillis;
        long deliveryMillis;
        long deliveryCount = NOT_GIVEN;
        boolean force;
        boolean justId;
        StreamId lastId = StreamId.MIN;

        Terms(Call call) {
            minIdleMillis = number(call, 4, "min-idle-time");
            deliveryMillis = call.nowMillis();
        }
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.STREAM;
    }

    @Override
    public void declare(Declarer commands) {
        String xclaim =
                "xclaim key group consumer min-idle-time id [id ...] [IDLE milliseconds]"
                        + " [TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID]"
                        + " [LASTID id]";
        commands.add(xclaim, -6, this::xclaim)
                .is(WRITE, FAST)
                .key(1, UPDATES)
                .hints(CommandTips.RANDOM_OUTPUT)
                .does(
                        "Gives a consumer the named pending entries that have been idle long enough.");
        String xautoclaim =
                "xautoclaim key group consumer min-idle-time start [COUNT count] [JUSTID]";
        commands.add(xautoclaim, -6, this::xautoclaim)
                .is(WRITE, FAST)
                .key(1, DELETES_FROM)
                .hints(CommandTips.RANDOM_OUTPUT)
                .does("Scans a group's pending entries, and gives a consumer the idle ones.");
    }

    private void xclaim(Call call) {
        GroupEditor open = GroupEditor.of(call, ids);
        var terms = new Terms(call);
        List<StreamId> wanted = new ArrayList<>();
        for (Bytes word : call.argsFrom(5)) {
            StreamId id = StreamIdParser.exactOrNull(word);
            if (id == null) {
                break;
            }
            wanted.add(id);
        }
        readOptions(call, 5 + wanted.size(), terms);

        if (open.group.lastDeliveredId.isBefore(terms.lastId)) {
            open.group.lastDeliveredId = terms.lastId;
            open.lastIdChanged();
        }
        StreamConsumer consumer = open.lookUpOrCreateConsumer(call.arg(3));
        int mark = call.reply().size();
        int count = 0;
        for (StreamId id : wanted) {
            StreamCursor cursor = open.stream.entries.find(id);
            if (cursor == null) {
                open.dropPending(id);
            } else if (claim(call, open, consumer, cursor, terms)) {
                count++;
            }
        }
        call.reply().arrayAt(mark, count);
    }

    private static void readOptions(Call call, int from, Terms terms) {
        long nowMillis = call.nowMillis();
        for (int at = from; at < call.count(); at++) {
            Bytes option = call.arg(at);
            boolean hasValue = at + 1 < call.count();
            if (option.is("force")) {
                terms.force = true;
            } else if (option.is("justid")) {
                terms.justId = true;
            } else if (option.is("idle") && hasValue) {
                terms.deliveryMillis = nowMillis - number(call, ++at, "IDLE option");
            } else if (option.is("time") && hasValue) {
                terms.deliveryMillis = number(call, ++at, "TIME option");
            } else if (option.is("retrycount") && hasValue) {
                terms.deliveryCount = number(call, ++at, "RETRYCOUNT option");
            } else if (option.is("lastid") && hasValue) {
                terms.lastId = StreamIdParser.exact(call.arg(++at));
            } else {
                throw new CommandException(
                        "ERR Unrecognized XCLAIM option '" + option.quotable() + "'");
            }
        }
        // The client's clock may be ahead of ours, which is no reason to fail.
        if (terms.deliveryMillis < 0 || terms.deliveryMillis > nowMillis) {
            terms.deliveryMillis = nowMillis;
        }
    }

    private void xautoclaim(Call call) {
        var terms = new Terms(call);
        StreamId start = StreamIdParser.rangeStart(call.arg(5));
        long maxCount = DEFAULT_COUNT;
        for (int at = 6; at < call.count(); at++) {
            if (call.arg(at).is("count")) {
                maxCount = call.longArg(++at, 1, MAX_COUNT, "ERR COUNT must be > 0");
            } else if (call.arg(at).is("justid")) {
                terms.justId = true;
            } else {
                throw Errors.syntax();
            }
        }
        GroupEditor open = GroupEditor.of(call, ids);
        StreamConsumer consumer = open.lookUpOrCreateConsumer(call.arg(3));

        RespWriter reply = call.reply();
        int mark = reply.size();
        long claimed = 0;
        List<StreamId> gone = new ArrayList<>();
        StreamId id = open.group.pending.ceilingKey(start);
        long attempts = ATTEMPTS_PER_CLAIM * maxCount;
        while (id != null && attempts-- > 0 && claimed + gone.size() < maxCount) {
            StreamCursor cursor = open.stream.entries.find(id);
            if (cursor == null) {
                open.dropPending(id);
                gone.add(id);
            } else if (claim(call, open, consumer, cursor, terms)) {
                claimed++;
            }
            id = open.group.pending.higherKey(id);
        }

        // Where to go on from is known last, but is sent first.
        byte[] entries = Arrays.copyOfRange(reply.bytes(), mark, reply.size());
        reply.truncate(mark);
        reply.array(3);
        reply.bulk(ids.of(id == null ? StreamId.MIN : id));
        reply.array(claimed);
        reply.raw(entries, 0, entries.length);
        reply.array(gone.size());
        gone.forEach(goneId -> reply.bulk(ids.of(goneId)));
    }

    /** Claims the cursor's entry and replies with it, if the terms allow. */
    private boolean claim(
            Call call,
            GroupEditor open,
            StreamConsumer consumer,
            StreamCursor cursor,
            Terms terms) {
        StreamId id = cursor.id();
        PendingEntry old = open.group.pending.get(id);
        if (old == null ? !terms.force : old.idleMillis(call.nowMillis()) < terms.minIdleMillis) {
            return false;
        }
        if (terms.justId) {
            call.reply().bulk(ids.of(id));
        } else {
            cursor.write(call.reply(), ids);
        }
        PendingEntry entry = open.group.assign(id, consumer, terms.deliveryMillis);
        if (terms.deliveryCount >= 0) {
            entry.deliveryCount = terms.deliveryCount;
        } else if (!terms.justId) {
            entry.countDelivery();
        }
        consumer.activeMillis = call.nowMillis();
        open.delivered(entry);
        return true;
    }

    private static long number(Call call, int index, String what) {
        if (!Integers.isLong(call.arg(index))) {
            String command = call.command().name().toUpperCase(Locale.ROOT);
            throw new CommandException("ERR Invalid " + what + " argument for " + command);
        }
        return Integers.parse(call.arg(index));
    }
}
