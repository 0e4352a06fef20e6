package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.Elements;
import dev.aeloop.server.storage.rdb.Form;
import dev.aeloop.server.storage.rdb.Format;
import dev.aeloop.server.storage.rdb.Listpack;
import dev.aeloop.server.storage.rdb.RdbException;
import dev.aeloop.server.storage.rdb.RdbInput;
import dev.aeloop.server.storage.rdb.Sieve;
import dev.aeloop.server.storage.rdb.Step;
import dev.aeloop.server.storage.rdb.ValueWriter;
import dev.aeloop.server.storage.rdb.Ziplist;
import java.io.IOException;

/** Sorted sets in RDB. One is written as its members in order, each with the bits of its score. */
public final class SortedSetFormat implements Format {
    // In place of the length of a score's text.
    private static final int NAN = 253;
    private static final int INFINITY = 254;
    private static final int NEGATIVE_INFINITY = 255;

    private final SortedSets maker;
    private final Sieve sieve = new Sieve();

    public SortedSetFormat(Config config, SipHash hasher) {
        maker = new SortedSets(config, hasher);
    }

    @Override
    public ValueWriter writerOf(Value value) {
        return Step.writer(Form.ZSET, new Source((SortedSet) value));
    }

    @Override
    public Value read(Form form, RdbInput in) throws IOException {
        SortedSet set = maker.create();
        sieve.reset();
        if (form == Form.ZSET_ZIPLIST || form == Form.ZSET_LISTPACK) {
            Elements elements = form == Form.ZSET_ZIPLIST ? new Ziplist(in) : new Listpack(in);
            set.expect(elements.expectedCount() / 2);
            while (elements.hasNext()) {
                add(set, elements.next(), Doubles.parse(elements.next()), in);
            }
            return set;
        }
        Elements members = in.strings(1);
        set.expect(members.expectedCount());
        while (members.hasNext()) {
            Bytes member = members.next();
            double score = form == Form.ZSET ? Double.longBitsToDouble(in.word()) : textScore(in);
            add(set, member, score, in);
        }
        return set;
    }

    private static double textScore(RdbInput in) throws IOException {
        int length = in.unsignedByte();
        return switch (length) {
            case NAN -> Double.NaN;
            case INFINITY -> Double.POSITIVE_INFINITY;
            case NEGATIVE_INFINITY -> Double.NEGATIVE_INFINITY;
            default -> Doubles.parse(in.raw(length));
        };
    }

    private void add(SortedSet set, Bytes member, double score, RdbInput in) throws RdbException {
        if (Double.isNaN(score)) {
            throw in.damage("a sorted set has a score that is not a number");
        }
        if (sieve.mayRepeat(member) && !Double.isNaN(set.score(member))) {
            throw in.damage("a sorted set has a member twice");
        }
        set.add(member, score);
    }

    private static final class Source implements Step.Source {
        private final SortedSet set;
        private int done;

        Source(SortedSet set) {
            this.set = set;
        }

        @Override
        public boolean writeTo(Step step) {
            if (done == 0) {
                step.length(set.size());
            }
            set.visit(
                    done,
                    set.size(),
                    false,
                    new Bytes(),
                    (member, score) -> {
                        step.string(member);
                        step.fixed(Double.doubleToRawLongBits(score), Long.BYTES);
                        done++;
                        return step.hasRoom();
                    });
            return done < set.size();
        }
    }
}
