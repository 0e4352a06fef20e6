package dev.aeloop.server.types.zsets;

import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * The layout of a {@link RankTree}'s leaves, or of its branches. A node is a page: a count, and
 * then that many slots. A leaf's slot is a member's score and id. A branch's slot is the score and
 * id of the first member below a child, the number of those members, and the child's page.
 *
 * <p>Nodes are passed by address.
 */
final class RankTreeNodes {
    static final int LEAF_SLOT_BYTES = Double.BYTES + Integer.BYTES;
    static final int ID = Double.BYTES;

    private static final int COUNT = LEAF_SLOT_BYTES;
    private static final int CHILD = COUNT + Integer.BYTES;
    private static final int BRANCH_SLOT_BYTES = CHILD + Integer.BYTES;
    private static final int HEADER_BYTES = Integer.BYTES;

    private final Pages pages;
    private final NativeMemory memory;
    private final int slotBytes;

    private RankTreeNodes(Pages pages, int slotBytes) {
        this.pages = pages;
        this.slotBytes = slotBytes;
        memory = pages.memory();
    }

    static RankTreeNodes leaves(Pages pages) {
        return new RankTreeNodes(pages, LEAF_SLOT_BYTES);
    }

    static RankTreeNodes branches(Pages pages) {
        return new RankTreeNodes(pages, BRANCH_SLOT_BYTES);
    }

    /** Returns the page of a new node, whose first {@code size} slots are yet to be filled. */
    int allocate(int capacity, int size) {
        int page = pages.allocateIndex(bytesFor(capacity));
        setSize(pages.edit(page), size);
        return page;
    }

    void ensureCapacity(int page, int capacity) {
        if (pages.length(page) < bytesFor(capacity)) {
            pages.resize(page, bytesFor(capacity));
        }
    }

    int size(long node) {
        return memory.getInt(node);
    }

    long slot(long node, int slot) {
        return node + bytesFor(slot);
    }

    double score(long node, int slot) {
        return memory.getDouble(slot(node, slot));
    }

    int id(long node, int slot) {
        return memory.getInt(slot(node, slot) + ID);
    }

    void set(long node, int slot, double score, int id) {
        memory.putDouble(slot(node, slot), score);
        memory.putInt(slot(node, slot) + ID, id);
    }

    int child(long branch, int slot) {
        return memory.getInt(slot(branch, slot) + CHILD);
    }

    int count(long branch, int slot) {
        return memory.getInt(slot(branch, slot) + COUNT);
    }

    void addToCount(long branch, int slot, int change) {
        memory.putInt(slot(branch, slot) + COUNT, count(branch, slot) + change);
    }

    /** Counts the members in the slots before one. */
    int membersBefore(long node, int slot) {
        if (slotBytes == LEAF_SLOT_BYTES) {
            return slot;
        }
        int members = 0;
        for (int i = 0; i < slot; i++) {
            members += count(node, i);
        }
        return members;
    }

    /** Puts a child in a slot, or refreshes the slot's count, score and id. */
    void setChild(long branch, int slot, int page, RankTreeNodes children) {
        long child = pages.read(page);
        memory.putInt(slot(branch, slot) + CHILD, page);
        memory.putInt(
                slot(branch, slot) + COUNT, children.membersBefore(child, children.size(child)));
        noteFirst(branch, slot, child);
    }

    /** Copies a child's first score and id, which lie alike in leaves and branches, to its slot. */
    void noteFirst(long branch, int slot, long child) {
        set(branch, slot, score(child, 0), id(child, 0));
    }

    void open(long node, int slot, int slots) {
        int size = size(node);
        copySlots(node, slot, node, slot + slots, size - slot);
        setSize(node, size + slots);
    }

    void close(long node, int slot, int slots) {
        int size = size(node);
        copySlots(node, slot + slots, node, slot, size - slot - slots);
        setSize(node, size - slots);
    }

    /** Moves slots between a node and the next, so that the first has {@code kept}. */
    void share(long first, long next, int kept) {
        int size = size(first);
        if (kept < size) {
            open(next, 0, size - kept);
            copySlots(first, kept, next, 0, size - kept);
        } else {
            copySlots(next, 0, first, size, kept - size);
            close(next, 0, kept - size);
        }
        setSize(first, kept);
    }

    private void setSize(long node, int size) {
        memory.putInt(node, size);
    }

    private void copySlots(long source, int from, long target, int to, int slots) {
        memory.move(slot(source, from), slot(target, to), slots * slotBytes);
    }

    int bytesFor(int slots) {
        return HEADER_BYTES + slots * slotBytes;
    }
}
