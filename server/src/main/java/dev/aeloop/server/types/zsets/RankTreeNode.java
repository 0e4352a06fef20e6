package dev.aeloop.server.types.zsets;

import java.util.Arrays;

/**
 * A node of a {@link RankTree}, as parallel arrays. A leaf's slot is a member's score and id. A
 * branch's slot is a child, the number of members below it, and the score and id of their first.
 */
final class RankTreeNode {
    static final int SLOTS = 64;
    static final int MIN_SLOTS = SLOTS / 4;

    /** The estimated size of a leaf, with a little for its share of the branches. */
    static final int BYTES = 96 + SLOTS * (Double.BYTES + Integer.BYTES);

    private static final RankTreeNode[] NO_CHILDREN = {};
    private static final int[] NO_COUNTS = {};

    final double[] scores = new double[SLOTS];
    final int[] ids = new int[SLOTS];
    final RankTreeNode[] children;
    final int[] counts;
    int size;

    RankTreeNode(boolean leaf) {
        children = leaf ? NO_CHILDREN : new RankTreeNode[SLOTS];
        counts = leaf ? NO_COUNTS : new int[SLOTS];
    }

    boolean isLeaf() {
        return children == NO_CHILDREN;
    }

    /** Counts the members in the slots before one. */
    int membersBefore(int slot) {
        if (isLeaf()) {
            return slot;
        }
        int members = 0;
        for (int i = 0; i < slot; i++) {
            members += counts[i];
        }
        return members;
    }

    /** Puts a child in a slot, or refreshes the slot's count, score and id. */
    void setChild(int slot, RankTreeNode child) {
        children[slot] = child;
        counts[slot] = child.membersBefore(child.size);
        noteFirst(slot);
    }

    void noteFirst(int slot) {
        scores[slot] = children[slot].scores[0];
        ids[slot] = children[slot].ids[0];
    }

    void open(int slot, int slots) {
        copySlots(slot, this, slot + slots, size - slot);
        size += slots;
    }

    void close(int slot, int slots) {
        copySlots(slot + slots, this, slot, size - slot - slots);
        size -= slots;
        if (!isLeaf()) {
            Arrays.fill(children, size, size + slots, null);
        }
    }

    /** Moves slots to or from the next node, so that this one has {@code kept}. */
    void shareWith(RankTreeNode next, int kept) {
        int moved = Math.abs(size - kept);
        if (kept < size) {
            next.open(0, moved);
            copySlots(kept, next, 0, moved);
            close(kept, moved);
        } else {
            next.copySlots(0, this, size, moved);
            size = kept;
            next.close(0, moved);
        }
    }

    RankTreeNode copy() {
        var copy = new RankTreeNode(isLeaf());
        copySlots(0, copy, 0, size);
        copy.size = size;
        for (int i = 0; i < size && !isLeaf(); i++) {
            copy.children[i] = children[i].copy();
        }
        return copy;
    }

    private void copySlots(int from, RankTreeNode target, int to, int slots) {
        System.arraycopy(scores, from, target.scores, to, slots);
        System.arraycopy(ids, from, target.ids, to, slots);
        if (!isLeaf()) {
            System.arraycopy(children, from, target.children, to, slots);
            System.arraycopy(counts, from, target.counts, to, slots);
        }
    }
}
