package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.DELETES_FROM;
import static dev.aeloop.server.dispatch.metadata.KeyUse.OVERWRITES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.types.keys.StoreDestination;
import dev.aeloop.server.types.zsets.ZsetRange.By;
import dev.aeloop.server.types.zsets.ZsetReplyWriter.Shape;
import org.jspecify.annotations.Nullable;

/** Reads, counts, stores and removes ranges of a sorted set. */
public final class ZsetRangeCommands implements CommandFamily {
    private static final KeyEvent ZRANGESTORE = new KeyEvent(KeyEvent.Kind.ZSET, "zrangestore");
    private static final String LIMIT = "[LIMIT offset count]";
    private static final long NO_LIMIT = -1;

    private final ZsetReplyWriter writer = new ZsetReplyWriter();

    // The options of the running request.
    private final ZsetRange range = new ZsetRange();
    private By by = By.RANK;
    private boolean reversed;
    private boolean withScores;
    private long offset;
    private long limit;

    @Override
    public CommandGroup group() {
        return CommandGroup.SORTED_SET;
    }

    @Override
    public void declare(Declarer commands) {
        String rangeSyntax = "start stop [BYSCORE|BYLEX] [REV] " + LIMIT;
        reader(commands, "zrange key " + rangeSyntax + " [WITHSCORES]", null, false)
                .does("Returns a range of a sorted set.");
        reader(commands, "zrevrange key start stop [WITHSCORES]", By.RANK, true)
                .does("Returns a range of ranks, counted from the highest score.");
        reader(commands, "zrangebyscore key min max [WITHSCORES] " + LIMIT, By.SCORE, false)
                .does("Returns the members between two scores.");
        reader(commands, "zrevrangebyscore key max min [WITHSCORES] " + LIMIT, By.SCORE, true)
                .does("Returns the members between two scores, highest first.");
        reader(commands, "zrangebylex key min max " + LIMIT, By.LEX, false)
                .does("Returns the members between two strings.");
        reader(commands, "zrevrangebylex key max min " + LIMIT, By.LEX, true)
                .does("Returns the members between two strings, last first.");
        commands.add("zrangestore destination source " + rangeSyntax, -5, this::zrangestore)
                .is(WRITE, DENYOOM)
                .key(1, OVERWRITES)
                .key(2, READS)
                .does("Stores a range of a sorted set.");
        counter(commands, "zcount", By.SCORE).does("Counts the members between two scores.");
        counter(commands, "zlexcount", By.LEX).does("Counts the members between two strings.");
        remover(commands, "zremrangebyrank", "start stop", By.RANK)
                .does("Removes a range of ranks.");
        remover(commands, "zremrangebyscore", "min max", By.SCORE)
                .does("Removes the members between two scores.");
        remover(commands, "zremrangebylex", "min max", By.LEX)
                .does("Removes the members between two strings.");
    }

    private Command reader(Declarer commands, String usage, @Nullable By fixed, boolean backwards) {
        return commands.add(usage, -4, call -> read(call, fixed, backwards))
                .is(READONLY)
                .key(1, READS);
    }

    private Command counter(Declarer commands, String name, By terms) {
        return commands.add(name + " key min max", 4, call -> count(call, terms))
                .is(READONLY, FAST)
                .key(1, READS);
    }

    private Command remover(Declarer commands, String name, String ends, By terms) {
        var event = new KeyEvent(KeyEvent.Kind.ZSET, name);
        return commands.add(name + " key " + ends, 4, call -> remove(call, terms, event))
                .is(WRITE)
                .key(1, DELETES_FROM);
    }

    private void read(Call call, @Nullable By fixed, boolean backwards) {
        parseOptions(call, 4, fixed, backwards, true);
        ZsetValue set = select(call, 1);
        if (set == null) {
            call.reply().array(0);
        } else {
            writer.begin(call.reply(), Shape.of(call.reply(), withScores), range.size())
                    .write(set, range.from(), range.to(), reversed);
        }
    }

    private void zrangestore(Call call) {
        parseOptions(call, 5, null, false, false);
        ZsetValue source = select(call, 2);
        ZsetValue result = ZsetValue.create(call.db().values());
        boolean[] negativeZero = {false};
        if (source != null) {
            // A listpack drops the sign of -0, so convert when Redis would. It knows the size
            // ahead only for a range of ranks, and otherwise starts with a listpack.
            result.beginBulkAdd();
            if (by == By.RANK) {
                result.presize(range.size());
            }
            source.visit(
                    range.from(),
                    range.to(),
                    reversed,
                    new Bytes(),
                    (member, score) -> {
                        result.add(member, score);
                        negativeZero[0] |= ZsetValue.isNegativeZero(score);
                        return true;
                    });
            result.endBulkAdd();
        }
        if (source != null
                && call.hasPropagationTarget()
                && (negativeZero[0] || (by == By.LEX && source.hasMixedScores()))) {
            ZsetStoreByMembers.store(call, call.arg(1), result, ZRANGESTORE);
        } else {
            StoreDestination.store(call, call.arg(1), result, result.size(), ZRANGESTORE);
        }
    }

    /** Parses the options. BYSCORE, BYLEX and REV are allowed only if {@code fixed} is null. */
    private void parseOptions(
            Call call, int from, @Nullable By fixed, boolean backwards, boolean allowsScores) {
        by = fixed == null ? By.RANK : fixed;
        reversed = backwards;
        withScores = false;
        offset = 0;
        limit = NO_LIMIT;
        for (int i = from; i < call.count(); i++) {
            Bytes word = call.arg(i);
            if (allowsScores && word.is("withscores")) {
                withScores = true;
            } else if (word.is("limit") && i + 2 < call.count()) {
                offset = call.longArg(++i);
                limit = call.longArg(++i);
            } else if (fixed == null && !reversed && word.is("rev")) {
                reversed = true;
            } else if (fixed == null && by == By.RANK && word.is("byscore")) {
                by = By.SCORE;
            } else if (fixed == null && by == By.RANK && word.is("bylex")) {
                by = By.LEX;
            } else {
                throw Errors.syntax();
            }
        }
        if (limit != NO_LIMIT && by == By.RANK) {
            throw new CommandException(
                    "ERR syntax error, LIMIT is only supported in combination with either BYSCORE"
                            + " or BYLEX");
        }
        if (withScores && by == By.LEX) {
            throw new CommandException(
                    "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
        }
    }

    /** Returns the key's set, and leaves the ranks that are wanted in {@link #range}. */
    private @Nullable ZsetValue select(Call call, int keyIndex) {
        range.parse(call, keyIndex + 1, by, reversed);
        ZsetValue set = call.db().read(call.arg(keyIndex), ZsetValue.class);
        if (set != null) {
            range.locate(set);
            if (by != By.RANK) {
                range.limit(offset, limit);
            }
        }
        return set;
    }

    private void count(Call call, By terms) {
        range.parse(call, 2, terms, false);
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        if (set != null) {
            range.locate(set);
        }
        call.reply().integer(set == null ? 0 : range.size());
    }

    private void remove(Call call, By terms, KeyEvent event) {
        range.parse(call, 2, terms, false);
        ZsetValue set = call.db().edit(call.arg(1), ZsetValue.class);
        int removed = 0;
        if (set != null) {
            range.locate(set);
            removed = range.size();
            if (removed > 0) {
                boolean byRank =
                        terms == By.LEX && call.hasPropagationTarget() && set.hasMixedScores();
                set.removeRanks(range.from(), range.to());
                call.db().changed(call.arg(1), event, removed);
                if (byRank) {
                    call.propagateAs("ZREMRANGEBYRANK")
                            .with(call.arg(1))
                            .with(range.from())
                            .with(range.to() - 1);
                }
            }
        }
        call.reply().integer(removed);
    }
}
