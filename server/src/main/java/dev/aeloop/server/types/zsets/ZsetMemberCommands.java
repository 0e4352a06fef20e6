package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.DELETES_FROM;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSPECTS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS_AND_UPDATES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.UPDATES;
import static dev.aeloop.server.types.zsets.ZsetAdder.GT;
import static dev.aeloop.server.types.zsets.ZsetAdder.INCR;
import static dev.aeloop.server.types.zsets.ZsetAdder.LT;
import static dev.aeloop.server.types.zsets.ZsetAdder.NX;
import static dev.aeloop.server.types.zsets.ZsetAdder.XX;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import org.jspecify.annotations.Nullable;

/** Adds, removes and looks up members of a sorted set by name. */
public final class ZsetMemberCommands implements CommandFamily {
    private static final KeyEvent ZREM = new KeyEvent(KeyEvent.Kind.ZSET, "zrem");
    private static final int ALL_OPTIONS = -1;

    private final ZsetAdder adder = new ZsetAdder();

    @Override
    public CommandGroup group() {
        return CommandGroup.SORTED_SET;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add(
                        "zadd key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]",
                        -4,
                        call -> add(call, 0))
                .is(WRITE, DENYOOM, FAST)
                .key(1, UPDATES)
                .member(-1)
                .does("Adds members to a sorted set, or gives them new scores.");
        commands.add("zincrby key increment member", 4, call -> add(call, INCR))
                .is(WRITE, DENYOOM, FAST)
                .key(1, READS_AND_UPDATES)
                .member(3)
                .does("Adds to a member's score.");
        commands.add("zrem key member [member ...]", -3, this::zrem)
                .is(WRITE, FAST)
                .key(1, DELETES_FROM)
                .member(2)
                .does("Removes members from a sorted set.");
        commands.add("zcard key", 2, this::zcard)
                .is(READONLY, FAST)
                .key(1, INSPECTS)
                .does("Counts a sorted set's members.");
        lookUp(commands, "zscore key member", 3, this::zscore).does("Returns a member's score.");
        lookUp(commands, "zmscore key member [member ...]", -3, this::zmscore)
                .does("Returns several members' scores.");
        lookUp(commands, "zrank key member [WITHSCORE]", -3, call -> rank(call, false))
                .does("Counts the members that come before one.");
        lookUp(commands, "zrevrank key member [WITHSCORE]", -3, call -> rank(call, true))
                .does("Counts the members that come after one.");
    }

    private static Command lookUp(
            Declarer commands, String usage, int arity, Command.Handler handler) {
        return commands.add(usage, arity, handler).is(READONLY, FAST).key(1, READS).member(2);
    }

    private void add(Call call, int impliedOptions) {
        int options = impliedOptions;
        int first = 2;
        for (; first < call.count(); first++) {
            int option = ZsetAdder.option(call.arg(first), ALL_OPTIONS);
            if (option == 0) {
                break;
            }
            options |= option;
        }
        int words = call.count() - first;
        if (words == 0 || words % 2 != 0) {
            throw Errors.syntax();
        }
        if (ZsetAdder.has(options, NX) && ZsetAdder.has(options, XX)) {
            throw new CommandException("ERR XX and NX options at the same time are not compatible");
        }
        if (Integer.bitCount(options & (NX | GT | LT)) > 1) {
            throw new CommandException(
                    "ERR GT, LT, and/or NX options at the same time are not compatible");
        }
        if (ZsetAdder.has(options, INCR) && words > 2) {
            throw new CommandException("ERR INCR option supports a single increment-element pair");
        }
        double[] scores = adder.scores(words / 2);
        for (int i = 0; i < words / 2; i++) {
            scores[i] = call.doubleArg(first + 2 * i);
        }
        adder.add(call, options, scores, first + 1, 2);
    }

    private void zrem(Call call) {
        ZsetValue set = call.db().edit(call.arg(1), ZsetValue.class);
        int removed = 0;
        for (int i = 2; set != null && i < call.count(); i++) {
            removed += set.remove(call.arg(i)) ? 1 : 0;
        }
        if (removed > 0) {
            call.db().changed(call.arg(1), ZREM, removed);
        }
        call.reply().integer(removed);
    }

    private void zcard(Call call) {
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        call.reply().integer(set == null ? 0 : set.size());
    }

    private void zscore(Call call) {
        writeScore(call.reply(), call.db().read(call.arg(1), ZsetValue.class), call.arg(2));
    }

    private void zmscore(Call call) {
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        call.reply().array(call.count() - 2);
        for (int i = 2; i < call.count(); i++) {
            writeScore(call.reply(), set, call.arg(i));
        }
    }

    private static void writeScore(RespWriter reply, @Nullable ZsetValue set, Bytes member) {
        double score = set == null ? Double.NaN : set.score(member);
        if (Double.isNaN(score)) {
            reply.nil();
        } else {
            reply.decimal(score);
        }
    }

    private void rank(Call call, boolean reversed) {
        if (call.count() > 4) {
            throw Errors.arity(call.command());
        }
        boolean withScore = call.count() == 4;
        if (withScore && !call.arg(3).is("withscore")) {
            throw Errors.syntax();
        }
        RespWriter reply = call.reply();
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        int rank = set == null ? ZsetValue.NO_RANK : set.rank(call.arg(2));
        if (set == null || rank == ZsetValue.NO_RANK) {
            if (withScore) {
                reply.nilArray();
            } else {
                reply.nil();
            }
            return;
        }
        if (withScore) {
            reply.array(2);
        }
        reply.integer(reversed ? set.size() - 1 - rank : rank);
        if (withScore) {
            reply.decimal(set.score(call.arg(2)));
        }
    }
}
