package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.keyspace.InlineValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.ValueFingerprint;
import org.jspecify.annotations.Nullable;

/**
 * A sorted set: distinct members, ordered by score and then as unsigned bytes. A member's rank is
 * the number of members before it. Every range is of ranks, {@code from} inclusive and {@code to}
 * exclusive. No score is NaN, and -0 equals 0.
 */
public final class ZsetValue implements Value {
    static final int NO_RANK = -1;

    private static final int OWN_BYTES = 24;

    private final ZsetFactory factory;
    private ZsetEncoding encoded;

    ZsetValue(ZsetFactory factory, ZsetEncoding encoded) {
        this.factory = factory;
        this.encoded = encoded;
    }

    public int size() {
        return encoded.size();
    }

    /** Returns a member's score, or NaN if it is not a member. */
    public double score(Bytes member) {
        return encoded.score(member);
    }

    /** Returns a member's rank, or {@link #NO_RANK} if it is not a member. */
    int rank(Bytes member) {
        return encoded.rank(member);
    }

    public int countBelow(double score, boolean orEqual) {
        return encoded.countBelow(score, orEqual);
    }

    /**
     * Counts the members below one in lexicographic order. It assumes that all scores are equal.
     */
    int countBelow(Bytes member, boolean orEqual) {
        return encoded.countBelow(member, orEqual);
    }

    /** Visits a range of members through {@code view}, from the last if {@code reversed}. */
    public void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        encoded.visit(from, to, reversed, view, visitor);
        view.clear();
    }

    /** Visits all members, in order. */
    public void visit(ScoreVisitor visitor) {
        visit(0, size(), false, new Bytes(), visitor);
    }

    /** Visits about {@code count} members, or all of a packed set, and returns the next cursor. */
    long scan(long cursor, long count, ScoreVisitor visitor) {
        return encoded.scan(cursor, count, new Bytes(), visitor);
    }

    /** Converts at once if {@code size} members would not stay packed, and tells whether it did. */
    public boolean presize(int size) {
        boolean converts = isPacked() && !factory.packs(size);
        if (converts) {
            unpack();
        }
        return converts;
    }

    /** Adds a member that the set does not have yet. */
    public void add(Bytes member, double score) {
        if (encoded instanceof PackedZset packed
                && !(factory.packs(size() + 1)
                        && factory.packs(member)
                        && packed.hasRoomFor(member))) {
            unpack();
        }
        encoded.add(member, score);
    }

    /** Changes a member's score. The new score must differ from the old. */
    void rescore(Bytes member, double score) {
        encoded.rescore(member, score);
    }

    boolean remove(Bytes member) {
        return encoded.remove(member);
    }

    void removeRanks(int from, int to) {
        encoded.removeRanks(from, to);
    }

    /** Returns an equal set that is packed if it can be, which may be this one. */
    ZsetValue compacted() {
        if (!factory.packs(size())) {
            return this;
        }
        ZsetValue compact = factory.create();
        visit((member, score) -> {
            compact.add(member, score);
            return compact.isPacked();
        });
        // Packing turns -0 into 0, so a copy that did not stay packed has to be discarded.
        return compact.isPacked() ? compact : this;
    }

    /** Tells whether scores differ, so that servers may disagree on a lexicographic range. */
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
        return encoded instanceof PackedZset;
    }

    private void unpack() {
        MemberTable table = factory.newTable();
        visit((member, score) -> {
            table.add(member, Double.doubleToRawLongBits(score));
            return true;
        });
        encoded = new TreeZset(table);
    }

    @Override
    public @Nullable MemberTable memberTable() {
        return encoded instanceof TreeZset tree ? tree.members() : null;
    }

    @Override
    public @Nullable InlineValue toInline() {
        return encoded instanceof PackedZset packed ? packed.toInline(factory::fromInline) : null;
    }

    @Override
    public Type type() {
        return Type.ZSET;
    }

    /**
     * Returns Redis's name for the encoding, which clients test for, though no skip list is used.
     */
    @Override
    public String encoding() {
        return isPacked() ? "listpack" : "skiplist";
    }

    @Override
    public long memoryBytes() {
        return OWN_BYTES + encoded.memoryBytes();
    }

    @Override
    public boolean isEmptyCollection() {
        return size() == 0;
    }

    @Override
    public void addTo(ValueFingerprint fingerprint) {
        fingerprint.addMembers(toInline(), memberTable());
    }

    @Override
    public ZsetValue copy() {
        return new ZsetValue(factory, encoded.copy());
    }
}
