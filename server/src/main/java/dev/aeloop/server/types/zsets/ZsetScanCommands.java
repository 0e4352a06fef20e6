package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.CommandTips;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.types.collections.Sampler;
import dev.aeloop.server.types.keys.ScanOptions;
import dev.aeloop.server.types.zsets.ZsetReplyWriter.Shape;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/** ZSCAN and ZRANDMEMBER. */
public final class ZsetScanCommands implements CommandFamily {
    private static final int SCAN_DIGITS = 17;
    private static final int LEAST_PLAIN_EXPONENT = -4;

    private final RandomGenerator random;
    private final Sampler sampler;
    private final ZsetReplyWriter writer = new ZsetReplyWriter();

    public ZsetScanCommands(RandomGenerator random, Sampler sampler) {
        this.random = random;
        this.sampler = sampler;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SORTED_SET;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("zscan key cursor [MATCH pattern] [COUNT count]", -3, this::zscan)
                .is(READONLY)
                .key(1, READS)
                .hints(CommandTips.RANDOM_OUTPUT)
                .does("Returns the next few members of a sorted set, with their scores.");
        commands.add("zrandmember key [count [WITHSCORES]]", -2, this::zrandmember)
                .is(READONLY)
                .key(1, READS)
                .hints(CommandTips.RANDOM_OUTPUT)
                .does("Returns members of a sorted set, chosen at random.");
    }

    private void zscan(Call call) {
        long cursor = ScanOptions.cursor(call.arg(2));
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        List<Bytes> found = new ArrayList<>();
        long nextCursor = 0;
        // For a missing key, Redis does not even check the options.
        if (set != null) {
            ScanOptions options = ScanOptions.parse(call, 3, false);
            nextCursor =
                    set.scan(
                            cursor,
                            options.count(),
                            (member, score) -> {
                                if (options.matches(member)) {
                                    found.add(keep(member));
                                    found.add(Bytes.of(format(score, set)));
                                }
                                return true;
                            });
        }
        ScanOptions.reply(call.reply(), nextCursor, found);
    }

    /** Returns a view that outlives the visit, and leaves a long member where it is. */
    private static Bytes keep(Bytes member) {
        return member.source() == null
                ? member.copy()
                : member.slice(0, member.length(), new Bytes());
    }

    /**
     * Formats a score for ZSCAN, the one place where Redis uses C's {@code %.17g} for a large set.
     */
    private static String format(double score, ZsetValue set) {
        if (set.isListpack() || !Double.isFinite(score) || score == 0) {
            return Doubles.toString(score);
        }
        BigDecimal rounded =
                new BigDecimal(score, new MathContext(SCAN_DIGITS, RoundingMode.HALF_EVEN))
                        .stripTrailingZeros();
        int exponent = rounded.precision() - rounded.scale() - 1;
        if (exponent >= LEAST_PLAIN_EXPONENT && exponent < SCAN_DIGITS) {
            return rounded.toPlainString();
        }
        return rounded.movePointLeft(exponent).toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }

    private void zrandmember(Call call) {
        if (call.count() > 2) {
            sample(call);
            return;
        }
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        if (set == null) {
            call.reply().nil();
        } else {
            writer.continueArray(call.reply(), Shape.MEMBERS);
            write(set, random.nextInt(set.size()));
        }
    }

    private void sample(Call call) {
        long count = Sampler.countArg(call, 2);
        boolean withScores = Sampler.asksForPairs(call, count, "withscores");
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        RespWriter reply = call.reply();
        if (set == null) {
            reply.array(0);
            return;
        }
        int size = set.size();
        writer.begin(
                reply, Shape.of(reply, withScores), count < 0 ? -count : Math.min(count, size));
        if (count < 0) {
            sampler.repeat(reply, -count, () -> write(set, random.nextInt(size)));
        } else if (count >= size) {
            writer.write(set, 0, size, true);
        } else {
            writeDistinct(set, (int) count);
        }
    }

    private void writeDistinct(ZsetValue set, int count) {
        MemberTable table = set.memberTable();
        if (table != null) {
            var view = new Bytes();
            sampler.forEachDistinct(
                    table, count, id -> writer.visit(set.member(id, view), set.score(id)));
            return;
        }
        // Selection sampling: each member is taken with probability wanted / remaining.
        int[] wanted = {count};
        int[] remaining = {set.size()};
        set.visit((member, score) -> {
            if (random.nextInt(remaining[0]--) < wanted[0]) {
                writer.visit(member, score);
                wanted[0]--;
            }
            return wanted[0] > 0;
        });
    }

    private void write(ZsetValue set, int rank) {
        writer.write(set, rank, rank + 1, false);
    }
}
