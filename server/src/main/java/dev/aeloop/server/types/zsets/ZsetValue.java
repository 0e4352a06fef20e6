package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.keyspace.Fingerprint;
import dev.aeloop.server.storage.keyspace.InlineValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import org.jspecify.annotations.Nullable;

/**
 * Distinct members, ordered by score and then as unsigned bytes. A member's rank is the number of
 * those before it, and every range is a range of ranks: {@code from} up to but without {@code to}.
 * No score is NaN, and -0 equals 0.
 */
public final class ZsetValue implements Value {
    static final int NO_RANK = -1;

    private static final int OWN_BYTES = 24;

    private final ZsetFactory maker;
    private ZsetEncoding ranking;

    ZsetValue(ZsetFactory maker, ZsetEncoding ranking) {
        this.maker = maker;
        this.ranking = ranking;
    }

    public int size() {
        return ranking.size();
    }

    /** Returns NaN for what is not a member. */
    public double score(Bytes member) {
        return ranking.score(member);
    }

    /** Returns {@link #NO_RANK} for what is not a member. */
    int rank(Bytes member) {
        return ranking.rank(member);
    }

    public int countBelow(double score, boolean orEqual) {
        return ranking.countBelow(score, orEqual);
    }

    /** Goes by the bytes alone, which makes sense if all scores are equal. */
    int countBelow(Bytes member, boolean orEqual) {
        return ranking.countBelow(member, orEqual);
    }

    /** Shows a range of members through {@code view}, from the last if {@code reversed}. */
    public void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        ranking.visit(from, to, reversed, view, visitor);
        view.clear();
    }

    /** Shows all members, in order. */
    public void visit(ScoreVisitor visitor) {
        visit(0, size(), false, new Bytes(), visitor);
    }

    /** Shows about {@code count} members, or all of a packed set, and returns the next cursor. */
    long scan(long cursor, long count, ScoreVisitor visitor) {
        return ranking.scan(cursor, count, new Bytes(), visitor);
    }

    /** Converts at once if {@code size} members would not stay packed, and tells whether it did. */
    public boolean presize(int size) {
        boolean converts = isPacked() && !maker.packs(size);
        if (converts) {
            unpack();
        }
        return converts;
    }

    /** Adds what is not yet a member. */
    public void add(Bytes member, double score) {
        if (ranking instanceof PackedZset packed
                && !(maker.packs(size() + 1) && maker.packs(member) && packed.hasRoomFor(member))) {
            unpack();
        }
        ranking.add(member, score);
    }

    /** Gives a member a score that differs from its own. */
    void rescore(Bytes member, double score) {
        ranking.rescore(member, score);
    }

    boolean remove(Bytes member) {
        return ranking.remove(member);
    }

    void removeRanks(int from, int to) {
        ranking.removeRanks(from, to);
    }

    /** Returns an equal set that is packed if it can be, which may be this one. */
    ZsetValue compacted() {
        if (!maker.packs(size())) {
            return this;
        }
        ZsetValue compact = maker.create();
        visit((member, score) -> {
            compact.add(member, score);
            return compact.isPacked();
        });
        // Packing has cost any -0 its sign, so a copy that did not stay packed is of no use.
        return compact.isPacked() ? compact : this;
    }

    /** Tells whether scores differ, so that servers may disagree on a range of strings. */
    boolean hasMixedScores() {
        double[] first = {0};
        visit((unused, score) -> {
            first[0] = score;
            return false;
        });
        return countBelow(first[0], true) < size();
    }

    /** Tells whether a score is -0, whose sign a server keeps or drops by its encoding. */
    boolean hasNegativeZero() {
        boolean[] found = {false};
        visit(
                countBelow(0.0, false),
                countBelow(0.0, true),
                false,
                new Bytes(),
                (unused, score) -> {
                    found[0] = isNegativeZero(score);
                    return !found[0];
                });
        return found[0];
    }

    static boolean isNegativeZero(double score) {
        return Double.doubleToRawLongBits(score) == Long.MIN_VALUE;
    }

    boolean isPacked() {
        return ranking instanceof PackedZset;
    }

    private void unpack() {
        MemberTable table = maker.newTable();
        visit((member, score) -> {
            table.add(member, Double.doubleToRawLongBits(score));
            return true;
        });
        ranking = new TreeZset(table);
    }

    @Override
    public @Nullable MemberTable memberTable() {
        return ranking instanceof TreeZset tree ? tree.members() : null;
    }

    @Override
    public @Nullable InlineValue toInline() {
        return ranking instanceof PackedZset packed ? packed.toInline(maker::fromInline) : null;
    }

    @Override
    public Type type() {
        return Type.ZSET;
    }

    /** Gives Redis's names for the two forms, which are what clients test for. */
    @Override
    public String encoding() {
        return isPacked() ? "listpack" : "skiplist";
    }

    @Override
    public long memoryBytes() {
        return OWN_BYTES + ranking.memoryBytes();
    }

    @Override
    public boolean isEmptyCollection() {
        return size() == 0;
    }

    @Override
    public void addTo(Fingerprint fingerprint) {
        fingerprint.addMembers(toInline(), memberTable());
    }

    @Override
    public ZsetValue copy() {
        return new ZsetValue(maker, ranking.copy());
    }
}
