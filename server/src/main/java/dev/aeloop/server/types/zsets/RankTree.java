package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberTable;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the ids of a table's members in order, in a B+-tree whose branches count what is below
 * them. The scores are in the nodes, so a search reads a member only to break a tie.
 */
final class RankTree {
    private final MemberTable members;
    private RankTreeNode root = new RankTreeNode(true);
    private int nodeCount = 1;

    RankTree(MemberTable members) {
        this.members = members;
    }

    /** Returns an equal tree for a copy of the table. */
    RankTree copy(MemberTable copiedMembers) {
        var copy = new RankTree(copiedMembers);
        copy.root = root.copy();
        copy.nodeCount = nodeCount;
        return copy;
    }

    long memoryBytes() {
        return (long) nodeCount * RankTreeNode.BYTES;
    }

    /**
     * Counts the entries that come before a place, and those at it if {@code orEqual}.
     *
     * @param score NaN to go by members alone
     * @param member null to go by scores alone
     */
    int countBelow(double score, @Nullable Bytes member, boolean orEqual) {
        int count = 0;
        RankTreeNode node = root;
        while (!node.isLeaf()) {
            int slot = childFor(node, score, member, orEqual);
            count += node.membersBefore(slot);
            node = node.children[slot];
        }
        return count + search(node, 0, score, member, orEqual);
    }

    /**
     * Inserts an entry. Nodes are split before any count changes, so running out of heap is safe.
     */
    void insert(double score, Bytes member, int id) {
        if (root.size == RankTreeNode.SLOTS) {
            var parent = new RankTreeNode(false);
            parent.size = 1;
            parent.setChild(0, root);
            split(parent, 0, score);
            root = parent;
            nodeCount++;
        }
        insert(root, score, member, id);
    }

    private void insert(RankTreeNode node, double score, Bytes member, int id) {
        if (node.isLeaf()) {
            int slot = search(node, 0, score, member, false);
            node.open(slot, 1);
            node.scores[slot] = score;
            node.ids[slot] = id;
            return;
        }
        int slot = childFor(node, score, member, false);
        if (node.children[slot].size == RankTreeNode.SLOTS) {
            split(node, slot, score);
            slot = childFor(node, score, member, false);
        }
        insert(node.children[slot], score, member, id);
        node.counts[slot]++;
        node.noteFirst(slot);
    }

    private void split(RankTreeNode parent, int slot, double newScore) {
        RankTreeNode full = parent.children[slot];
        var next = new RankTreeNode(full.isLeaf());
        // With ascending scores the left node is never added to again, so leave it fuller.
        boolean rising = newScore > full.scores[RankTreeNode.SLOTS - 1];
        full.shareWith(
                next,
                rising ? RankTreeNode.SLOTS - RankTreeNode.MIN_SLOTS : RankTreeNode.SLOTS / 2);
        parent.open(slot + 1, 1);
        parent.setChild(slot, full);
        parent.setChild(slot + 1, next);
        nodeCount++;
    }

    /**
     * Removes {@code count} entries from a rank on and, if {@code removeMembers}, their members
     * too.
     */
    void remove(int rank, int count, boolean removeMembers) {
        for (int left = count; left > 0; ) {
            left -= removeFromOneLeaf(root, rank, left, removeMembers);
            if (!root.isLeaf() && root.size == 1) {
                root = root.children[0];
                nodeCount--;
            }
        }
    }

    private int removeFromOneLeaf(RankTreeNode node, int rank, int most, boolean removeMembers) {
        if (node.isLeaf()) {
            int count = Math.min(most, node.size - rank);
            for (int i = 0; removeMembers && i < count; i++) {
                members.remove(node.ids[rank + i]);
            }
            node.close(rank, count);
            return count;
        }
        int slot = 0;
        int rest = rank;
        while (rest >= node.counts[slot]) {
            rest -= node.counts[slot++];
        }
        int count = removeFromOneLeaf(node.children[slot], rest, most, removeMembers);
        if (node.children[slot].size < RankTreeNode.MIN_SLOTS) {
            rebalance(node, Math.max(slot - 1, 0));
        } else {
            node.counts[slot] -= count;
            node.noteFirst(slot);
        }
        return count;
    }

    /** Merges a child with the next, or evens them out if the result would soon split again. */
    private void rebalance(RankTreeNode parent, int slot) {
        RankTreeNode first = parent.children[slot];
        RankTreeNode second = parent.children[slot + 1];
        int slots = first.size + second.size;
        if (slots <= RankTreeNode.SLOTS - RankTreeNode.MIN_SLOTS) {
            first.shareWith(second, slots);
            parent.close(slot + 1, 1);
            nodeCount--;
        } else {
            first.shareWith(second, slots / 2);
            parent.setChild(slot + 1, second);
        }
        parent.setChild(slot, first);
    }

    void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        for (int done = 0; done < to - from; ) {
            int slot = reversed ? to - 1 - done : from + done;
            RankTreeNode node = root;
            while (!node.isLeaf()) {
                int child = 0;
                while (slot >= node.counts[child]) {
                    slot -= node.counts[child++];
                }
                node = node.children[child];
            }
            int count = Math.min(to - from - done, reversed ? slot + 1 : node.size - slot);
            for (int i = 0; i < count; i++, slot += reversed ? -1 : 1) {
                if (!visitor.visit(members.member(node.ids[slot], view), node.scores[slot])) {
                    return;
                }
            }
            done += count;
        }
    }

    private int childFor(
            RankTreeNode branch, double score, @Nullable Bytes member, boolean orEqual) {
        return search(branch, 1, score, member, orEqual) - 1;
    }

    /** Returns the first slot, from one on, that {@link #countBelow} would not count. */
    private int search(
            RankTreeNode node, int from, double score, @Nullable Bytes member, boolean orEqual) {
        int low = from;
        int high = node.size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            double found = node.scores[middle];
            boolean below;
            if (found < score || found > score) {
                below = found < score;
            } else {
                int order = member == null ? 0 : members.compare(node.ids[middle], member);
                below = order < 0 || (order == 0 && orEqual);
            }
            if (below) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
