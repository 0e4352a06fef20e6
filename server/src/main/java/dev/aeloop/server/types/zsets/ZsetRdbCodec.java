package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.packed.ElementBatch;
import dev.aeloop.server.storage.rdb.DuplicateFilter;
import dev.aeloop.server.storage.rdb.ElementReader;
import dev.aeloop.server.storage.rdb.ListpackReader;
import dev.aeloop.server.storage.rdb.RdbCodec;
import dev.aeloop.server.storage.rdb.RdbException;
import dev.aeloop.server.storage.rdb.RdbInput;
import dev.aeloop.server.storage.rdb.RdbType;
import dev.aeloop.server.storage.rdb.ValueWriter;
import dev.aeloop.server.storage.rdb.WriteStep;
import dev.aeloop.server.storage.rdb.ZiplistReader;
import java.io.IOException;

/** Reads sorted sets in any RDB encoding, and writes them as members with binary scores. */
public final class ZsetRdbCodec implements RdbCodec {
    // Special scores, which take the place of the length of a score's text.
    private static final int NAN = 253;
    private static final int INFINITY = 254;
    private static final int NEGATIVE_INFINITY = 255;

    private final DuplicateFilter duplicates = new DuplicateFilter();
    private final ElementBatch batch = new ElementBatch();
    private final double[] scores = new double[ElementBatch.MAX_COUNT];

    @Override
    public ValueWriter writerOf(Value value) {
        return WriteStep.writer(RdbType.ZSET_2, new Source((ZsetValue) value));
    }

    @Override
    public void read(RdbType rdbType, RdbInput in, Value empty) throws IOException {
        var set = (ZsetValue) empty;
        duplicates.reset();
        batch.clear();
        set.beginBulkAdd();
        if (rdbType == RdbType.ZSET_ZIPLIST || rdbType == RdbType.ZSET_LISTPACK) {
            ElementReader elements =
                    rdbType == RdbType.ZSET_ZIPLIST
                            ? new ZiplistReader(in)
                            : new ListpackReader(in);
            set.presize(elements.expectedCount() / 2);
            while (elements.hasNext()) {
                add(set, elements.next(), Doubles.parse(elements.next()), in);
            }
        } else {
            ElementReader members = in.strings(1);
            set.presize(members.expectedCount());
            while (members.hasNext()) {
                Bytes member = members.next();
                double score =
                        rdbType == RdbType.ZSET_2
                                ? Double.longBitsToDouble(in.word())
                                : textScore(in);
                add(set, member, score, in);
            }
        }
        addBatch(set);
        set.endBulkAdd();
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

    private void add(ZsetValue set, Bytes member, double score, RdbInput in) throws RdbException {
        if (Double.isNaN(score)) {
            throw in.corrupt("a sorted set has a score that is not a number");
        }
        if (duplicates.mayBeDuplicate(member)) {
            addBatch(set);
            if (set.find(member) != ZsetValue.NONE) {
                throw in.corrupt("a sorted set has a member twice");
            }
        }
        if (!set.isListpack() || !ElementBatch.takes(member)) {
            addBatch(set);
            set.add(member, score);
            return;
        }
        scores[batch.count()] = score;
        batch.add(member);
        if (batch.isFull()) {
            addBatch(set);
        }
    }

    private void addBatch(ZsetValue set) {
        if (batch.count() > 0) {
            set.addAll(batch, scores);
        }
    }

    private static final class Source implements WriteStep.Source {
        private final ZsetValue set;
        private final Bytes view = new Bytes();
        private int id = ZsetValue.NONE;

        Source(ZsetValue set) {
            this.set = set;
        }

        @Override
        public boolean writeTo(WriteStep step) {
            if (id == ZsetValue.NONE) {
                step.length(set.size());
                id = set.nextToSave(id);
            }
            for (; id != ZsetValue.NONE && step.hasRoom(); id = set.nextToSave(id)) {
                step.string(set.member(id, view));
                step.fixed(Double.doubleToRawLongBits(set.score(id)), Long.BYTES);
            }
            return id != ZsetValue.NONE;
        }
    }
}
