package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.storage.index.MemberTable.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberTable;

/** A large sorted set: a table from member to score, and a tree that has them in order. */
final class TreeZset implements ZsetEncoding {
    private final MemberTable members;
    private final RankTree tree;

    /** Creates a set that owns a table whose payloads are the bits of scores. */
    TreeZset(MemberTable members) {
        this(members, new RankTree(members));
        var view = new Bytes();
        for (int id = members.next(NONE); id != NONE; id = members.next(id)) {
            tree.insert(scoreOf(id), members.member(id, view), id);
        }
    }

    private TreeZset(MemberTable members, RankTree tree) {
        this.members = members;
        this.tree = tree;
    }

    MemberTable members() {
        return members;
    }

    @Override
    public int size() {
        return members.size();
    }

    @Override
    public long memoryBytes() {
        return members.memoryBytes() + tree.memoryBytes();
    }

    @Override
    public double score(Bytes member) {
        int id = members.find(member);
        return id == NONE ? Double.NaN : scoreOf(id);
    }

    @Override
    public int rank(Bytes member) {
        int id = members.find(member);
        return id == NONE ? ZsetValue.NO_RANK : tree.countBelow(scoreOf(id), member, false);
    }

    @Override
    public int countBelow(double score, boolean orEqual) {
        return tree.countBelow(score, null, orEqual);
    }

    @Override
    public int countBelow(Bytes member, boolean orEqual) {
        return tree.countBelow(Double.NaN, member, orEqual);
    }

    @Override
    public void add(Bytes member, double score) {
        int id = members.add(member, Double.doubleToRawLongBits(score));
        try {
            tree.insert(score, member, id);
        } catch (OutOfMemoryError full) {
            members.remove(id);
            throw full;
        }
    }

    @Override
    public void rescore(Bytes member, double score) {
        int id = members.find(member);
        // Inserting can fail, and so comes first.
        tree.insert(score, member, id);
        tree.remove(tree.countBelow(scoreOf(id), member, false), 1, false);
        members.setLongPayload(id, Double.doubleToRawLongBits(score));
    }

    @Override
    public boolean remove(Bytes member) {
        int rank = rank(member);
        if (rank != ZsetValue.NO_RANK) {
            tree.remove(rank, 1, true);
        }
        return rank != ZsetValue.NO_RANK;
    }

    @Override
    public void removeRanks(int from, int to) {
        tree.remove(from, to - from, true);
    }

    @Override
    public void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        tree.visit(from, to, reversed, view, visitor);
    }

    @Override
    public long scan(long cursor, long count, Bytes view, ScoreVisitor visitor) {
        return members.scan(
                cursor, count, id -> visitor.visit(members.member(id, view), scoreOf(id)));
    }

    @Override
    public ZsetEncoding copy() {
        MemberTable copied = members.copy();
        return new TreeZset(copied, tree.copy(copied));
    }

    private double scoreOf(int id) {
        return Double.longBitsToDouble(members.longPayload(id));
    }
}
