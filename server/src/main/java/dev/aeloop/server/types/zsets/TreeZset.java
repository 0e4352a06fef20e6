package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.pages.Pages;

/**
 * A large sorted set: a table from member to the bits of its score, and a tree that has them in
 * order. After the flags, the value's root holds the state of both.
 */
final class TreeZset implements ZsetEncoding {
    private static final int TREE = ZsetValue.FLAG_BYTES;
    private static final int TABLE = TREE + RankTree.STATE_BYTES;
    private static final int ROOT_BYTES = TABLE + MemberTable.STATE_BYTES;

    private final Pages pages;
    private final MemberTable members;
    private final RankTree tree;
    private final MemberTable.MoveListener renumberer = this::renumber;
    private final Bytes moved = new Bytes();

    TreeZset(Pages pages, SipHash hasher) {
        this.pages = pages;
        members = new MemberTable(pages, hasher, TABLE);
        tree = new RankTree(pages, members, TREE);
    }

    /**
     * Gives an empty, detached value a table, with no flags set. Until {@link #buildTree}, only the
     * table may be used.
     */
    void createTable() {
        pages.memory().zero(pages.resize(ROOT, ROOT_BYTES), ROOT_BYTES);
        members.create();
    }

    void buildTree() {
        tree.build();
    }

    /** Reads the state of the value that the pages now show. */
    void load() {
        members.load();
        tree.load();
    }

    long topAddress() {
        return tree.topAddress();
    }

    MemberTable members() {
        return members;
    }

    @Override
    public int size() {
        return members.size();
    }

    @Override
    public int find(Bytes member) {
        return members.find(member);
    }

    @Override
    public Bytes member(int id, Bytes view) {
        return members.member(id, view);
    }

    @Override
    public double score(int id) {
        return Double.longBitsToDouble(members.longPayload(id));
    }

    @Override
    public int rank(int id, Bytes member) {
        return tree.countBelow(score(id), member, false);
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
        tree.prefetch(score, score);
        int id = members.add(member, Double.doubleToRawLongBits(score));
        try {
            tree.insert(score, member, id);
        } catch (OutOfMemoryError full) {
            members.remove(id);
            throw full;
        }
    }

    @Override
    public void rescore(int id, Bytes member, double score) {
        double old = score(id);
        tree.prefetch(old, score);
        // Inserting can fail, and so comes first.
        tree.insert(score, member, id);
        tree.remove(old, member, id);
        members.setLongPayload(id, Double.doubleToRawLongBits(score));
    }

    @Override
    public void remove(int id, Bytes member) {
        tree.remove(score(id), member, id);
        members.remove(member);
        members.compact(renumberer);
    }

    @Override
    public void removeRanks(int from, int to) {
        tree.removeRanks(from, to - from);
        for (int i = from; i < to; i++) {
            members.compact(renumberer);
        }
    }

    private void renumber(int oldId, int newId) {
        tree.renumber(score(oldId), members.member(oldId, moved), oldId, newId);
        moved.clear();
    }

    @Override
    public void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        tree.visit(from, to, reversed, view, visitor);
    }

    @Override
    public int nextToSave(int id) {
        return members.nextToSave(id);
    }
}
