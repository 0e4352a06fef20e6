package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.storage.index.MemberTable.NONE;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the ids of a table's members in order, in a B+-tree whose branches count what is below
 * them. The scores are in the nodes, so a search reads a member only to break a tie. A full node
 * gives slots to a neighbor before it splits, which keeps nodes well filled in whatever order
 * scores come.
 *
 * <p>The tree can be {@linkplain #build built} from the table, so snapshots neither read nor copy
 * it. A leaf's level is 0.
 */
final class RankTree {
    /** What the tree keeps in the value's root: the top node's page and level. */
    static final int STATE_BYTES = Integer.BYTES + 1;

    private static final int SLOTS = 64;
    private static final int TINY_SLOTS = 8;

    private final Pages pages;
    private final NativeMemory memory;
    private final MemberTable members;
    private final int stateOffset;
    private final RankTreeNodes leaves;
    private final RankTreeNodes branches;

    /** The capacity of a node. Only a branch at the top may have less, and grows as it must. */
    private final int slots;

    /** A node with fewer slots in use is merged with a neighbor, or takes some from it. */
    private final int fewSlots;

    /** Up to this many slots in use leave a node enough room to be worth moving slots to. */
    private final int manySlots;

    @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping the reads.
    private int prefetchSum;

    private int top;
    private int topLevel;

    RankTree(Pages pages, MemberTable members, int stateOffset) {
        this.pages = pages;
        this.members = members;
        this.stateOffset = stateOffset;
        memory = pages.memory();
        leaves = RankTreeNodes.leaves(pages);
        branches = RankTreeNodes.branches(pages);
        slots = pages.isTiny() ? TINY_SLOTS : SLOTS;
        fewSlots = slots * 3 / 8;
        manySlots = slots - Math.max(2, slots / 16);
    }

    /** Reads the state of the value that the pages now show. */
    void load() {
        long state = pages.read(ROOT) + stateOffset;
        top = memory.getInt(state);
        topLevel = memory.getByte(state + Integer.BYTES);
    }

    /**
     * Builds the smallest tree for a table that has none yet. If memory runs out, the value must be
     * released.
     */
    void build() {
        int size = members.size();
        int[] nodes = new int[Math.max(1, Arithmetic.ceilDiv(size, slots))];
        long[] firstSlots = new long[nodes.length];
        for (int i = 0; i < nodes.length; i++) {
            nodes[i] = leaves.allocate(slots, Math.min(slots, size - i * slots));
            firstSlots[i] = leaves.slot(pages.edit(nodes[i]), 0);
        }
        new LeafSorter(memory, members, firstSlots, slots).fill();
        int level = 0;
        for (; nodes.length > 1; level++) {
            nodes = buildParents(nodes, level);
        }
        setTop(nodes[0], level);
    }

    private int[] buildParents(int[] children, int level) {
        int[] parents = new int[Arithmetic.ceilDiv(children.length, slots)];
        int next = 0;
        for (int i = 0; i < parents.length; i++) {
            int size = (children.length - next) / (parents.length - i);
            parents[i] = branches.allocate(parents.length == 1 ? size : slots, size);
            long parent = pages.edit(parents[i]);
            for (int slot = 0; slot < size; slot++) {
                branches.setChild(parent, slot, children[next++], nodesAt(level));
            }
        }
        return parents;
    }

    /**
     * Pulls the leaves for two scores, which may be the same, into the CPU cache. Their misses then
     * overlap, where a binary search would wait for each in turn.
     */
    void prefetch(double one, double other) {
        long first = pages.read(top);
        long second = first;
        for (int level = topLevel; level > 0; level--) {
            int firstPage = childByScore(first, one);
            int secondPage = one == other ? firstPage : childByScore(second, other);
            first = pages.read(firstPage);
            second = secondPage == firstPage ? first : pages.read(secondPage);
        }
        int bytes = leaves.bytesFor(slots);
        prefetchSum =
                memory.touchRange(first, bytes)
                        + (first == second ? 0 : memory.touchRange(second, bytes));
    }

    private int childByScore(long branch, double score) {
        return branches.child(branch, search(branches, branch, 1, score, null, NONE, true) - 1);
    }

    /** Returns the address of the top node, for prefetching. */
    long topAddress() {
        return pages.read(top);
    }

    /**
     * Counts the entries that come before a place, and those at it if {@code orEqual}.
     *
     * @param score NaN to go by members alone
     * @param member null to go by scores alone
     */
    int countBelow(double score, @Nullable Bytes member, boolean orEqual) {
        int count = 0;
        long node = pages.read(top);
        for (int level = topLevel; level > 0; level--) {
            int slot = search(branches, node, 1, score, member, NONE, orEqual) - 1;
            count += branches.membersBefore(node, slot);
            node = pages.read(branches.child(node, slot));
        }
        return count + search(leaves, node, 0, score, member, NONE, orEqual);
    }

    /**
     * Inserts an entry. Room is made before any count changes, so a failure leaves all in order.
     */
    void insert(double score, Bytes member, int id) {
        long node = pages.edit(top);
        if (isFull(node)) {
            splitTop();
            node = pages.edit(top);
        }
        insert(top, node, topLevel, score, member, id);
    }

    /** Inserts below a node that is not full, and tells whether the entry is now its first. */
    private boolean insert(int page, long node, int level, double score, Bytes member, int id) {
        if (level == 0) {
            int slot = search(leaves, node, 0, score, member, id, true);
            leaves.open(node, slot, 1);
            leaves.set(node, slot, score, id);
            return slot == 0;
        }
        int slot = childFor(node, score, member, id);
        int childPage = branches.child(node, slot);
        long child = pages.edit(childPage);
        if (isFull(child)) {
            // The node may now be full and elsewhere, but whichever child is chosen has room.
            makeRoom(page, slot, nodesAt(level - 1));
            return insert(page, pages.edit(page), level, score, member, id);
        }
        boolean isFirst = insert(childPage, child, level - 1, score, member, id);
        branches.addToCount(node, slot, 1);
        if (isFirst) {
            branches.set(node, slot, score, id);
        }
        return isFirst && slot == 0;
    }

    private void splitTop() {
        int parent = branches.allocate(2, 1);
        branches.setChild(pages.edit(parent), 0, top, nodesAt(topLevel));
        try {
            split(parent, 0, nodesAt(topLevel));
        } catch (OutOfMemoryError full) {
            pages.free(parent);
            throw full;
        }
        setTop(parent, topLevel + 1);
    }

    private void makeRoom(int parentPage, int slot, RankTreeNodes children) {
        long parent = pages.edit(parentPage);
        if (slot > 0 && childSize(parent, slot - 1) <= manySlots) {
            evenOut(parent, slot - 1, children);
        } else if (slot + 1 < branches.size(parent) && childSize(parent, slot + 1) <= manySlots) {
            evenOut(parent, slot, children);
        } else {
            branches.ensureCapacity(parentPage, branches.size(parent) + 1);
            split(parentPage, slot, children);
        }
    }

    private void split(int parentPage, int slot, RankTreeNodes children) {
        int next = children.allocate(slots, 0);
        long parent = pages.edit(parentPage);
        branches.open(parent, slot + 1, 1);
        branches.setChild(parent, slot + 1, next, children);
        evenOut(parent, slot, children);
    }

    /** Gives a child and the next one equally many slots. */
    private void evenOut(long parent, int slot, RankTreeNodes children) {
        int first = branches.child(parent, slot);
        int second = branches.child(parent, slot + 1);
        int half = (childSize(parent, slot) + childSize(parent, slot + 1)) / 2;
        children.share(pages.edit(first), pages.edit(second), half);
        branches.setChild(parent, slot, first, children);
        branches.setChild(parent, slot + 1, second, children);
    }

    /** Removes an entry that is there, and leaves its member in the table. */
    void remove(double score, Bytes member, int id) {
        remove(pages.edit(top), topLevel, score, member, id);
        lowerTop();
    }

    private void remove(long node, int level, double score, Bytes member, int id) {
        if (level == 0) {
            leaves.close(node, search(leaves, node, 0, score, member, id, false), 1);
            return;
        }
        int slot = childFor(node, score, member, id);
        long child = pages.edit(branches.child(node, slot));
        remove(child, level - 1, score, member, id);
        afterRemoval(node, slot, child, 1, nodesAt(level - 1));
    }

    /** Removes {@code count} entries from a rank on, and their members from the table. */
    void removeRanks(int rank, int count) {
        for (int left = count; left > 0; ) {
            left -= removeFromOneLeaf(pages.edit(top), topLevel, rank, left);
            lowerTop();
        }
    }

    private int removeFromOneLeaf(long node, int level, int rank, int most) {
        if (level == 0) {
            int count = Math.min(most, leaves.size(node) - rank);
            for (int i = 0; i < count; i++) {
                members.remove(leaves.id(node, rank + i));
            }
            leaves.close(node, rank, count);
            return count;
        }
        int slot = 0;
        int rest = rank;
        while (rest >= branches.count(node, slot)) {
            rest -= branches.count(node, slot++);
        }
        long child = pages.edit(branches.child(node, slot));
        int count = removeFromOneLeaf(child, level - 1, rest, most);
        afterRemoval(node, slot, child, count, nodesAt(level - 1));
        return count;
    }

    /** Updates the slot of a child that has lost members, and refills or merges the child. */
    private void afterRemoval(long parent, int slot, long child, int lost, RankTreeNodes children) {
        if (children.size(child) >= fewSlots) {
            branches.addToCount(parent, slot, -lost);
            branches.noteFirst(parent, slot, child);
            return;
        }
        int left = Math.max(slot - 1, 0);
        int total = childSize(parent, left) + childSize(parent, left + 1);
        if (total > manySlots) {
            evenOut(parent, left, children);
            return;
        }
        int first = branches.child(parent, left);
        int second = branches.child(parent, left + 1);
        children.share(pages.edit(first), pages.edit(second), total);
        branches.setChild(parent, left, first, children);
        branches.close(parent, left + 1, 1);
        pages.free(second);
    }

    private void lowerTop() {
        if (topLevel > 0 && branches.size(pages.read(top)) == 1) {
            int old = top;
            setTop(branches.child(pages.read(old), 0), topLevel - 1);
            pages.free(old);
        }
    }

    /** Gives an entry another id. The table must still know its member by the old one. */
    void renumber(double score, Bytes member, int oldId, int newId) {
        long node = pages.edit(top);
        for (int level = topLevel; level > 0; level--) {
            int slot = childFor(node, score, member, oldId);
            if (branches.id(node, slot) == oldId) {
                branches.set(node, slot, score, newId);
            }
            node = pages.edit(branches.child(node, slot));
        }
        leaves.set(node, search(leaves, node, 0, score, member, oldId, false), score, newId);
    }

    void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        for (int done = 0; done < to - from; ) {
            int slot = reversed ? to - 1 - done : from + done;
            long node = pages.read(top);
            for (int level = topLevel; level > 0; level--) {
                int child = 0;
                while (slot >= branches.count(node, child)) {
                    slot -= branches.count(node, child++);
                }
                node = pages.read(branches.child(node, child));
            }
            int count = Math.min(to - from - done, reversed ? slot + 1 : leaves.size(node) - slot);
            for (int i = 0; i < count; i++, slot += reversed ? -1 : 1) {
                Bytes member = members.member(leaves.id(node, slot), view);
                if (!visitor.visit(member, leaves.score(node, slot))) {
                    return;
                }
            }
            done += count;
        }
    }

    private int childFor(long branch, double score, Bytes member, int id) {
        return search(branches, branch, 1, score, member, id, true) - 1;
    }

    /**
     * Returns the first slot, from one on, that {@link #countBelow} would not count. The member's
     * id, if it is known, saves comparing the member with itself.
     */
    private int search(
            RankTreeNodes nodes,
            long node,
            int from,
            double score,
            @Nullable Bytes member,
            int id,
            boolean orEqual) {
        int low = from;
        int high = nodes.size(node);
        while (low < high) {
            int middle = (low + high) >>> 1;
            double found = nodes.score(node, middle);
            boolean below;
            if (found < score || found > score) {
                below = found < score;
            } else {
                int foundId = nodes.id(node, middle);
                int order = member == null || foundId == id ? 0 : members.compare(foundId, member);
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

    private void setTop(int page, int level) {
        top = page;
        topLevel = level;
        long state = pages.edit(ROOT) + stateOffset;
        memory.putInt(state, page);
        memory.putByte(state + Integer.BYTES, level);
    }

    private boolean isFull(long node) {
        return leaves.size(node) == slots;
    }

    private int childSize(long parent, int slot) {
        return leaves.size(pages.read(branches.child(parent, slot)));
    }

    private RankTreeNodes nodesAt(int level) {
        return level == 0 ? leaves : branches;
    }
}
