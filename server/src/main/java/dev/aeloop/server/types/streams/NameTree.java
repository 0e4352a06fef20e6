package dev.aeloop.server.types.streams;

import static dev.aeloop.server.storage.pages.Pages.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.packed.StagedItem;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;
import java.util.Iterator;
import java.util.function.IntFunction;

/**
 * Pages in order of name: a stream's groups, or a group's consumers. It is an AVL tree whose links
 * are in the pages themselves, so names of any length are stored once and removing never allocates.
 * This object holds no data: the tree's top page and its size are {@link #ANCHOR_BYTES} in another
 * page, all zeros for an empty tree.
 *
 * <pre>
 * page = left:4 right:4 height:1 payload name
 * </pre>
 */
final class NameTree {
    static final int ANCHOR_BYTES = 2 * Integer.BYTES;

    /** The offset of a page's payload. */
    static final int PAYLOAD = 9;

    private static final int TOP = 0;
    private static final int SIZE = 4;

    private static final int LEFT = 0;
    private static final int RIGHT = 4;
    private static final int HEIGHT = 8;

    private final Pages pages;
    private final NativeMemory memory;
    private final Items items;
    private final int anchorPage;
    private final int anchorOffset;
    private final int nameOffset;
    private final Bytes scratch = new Bytes();

    NameTree(Pages pages, int anchorPage, int anchorOffset, int nameOffset) {
        this.pages = pages;
        this.anchorPage = anchorPage;
        this.anchorOffset = anchorOffset;
        this.nameOffset = nameOffset;
        memory = pages.memory();
        items = new Items(pages);
    }

    int size() {
        return link(anchorPage, anchorOffset + SIZE);
    }

    /** Returns the page with this name, or {@link Pages#NONE}. */
    int find(Bytes name) {
        int page = top();
        while (page != NONE) {
            int order = compare(page, name);
            if (order == 0) {
                break;
            }
            page = link(page, sideFor(order));
        }
        return page;
    }

    /**
     * Adds a page with a name that the tree does not have, and returns it. Its payload is zeros.
     */
    int add(Bytes name) {
        var staged = new StagedItem(items);
        int size = staged.set(name).store(Items.MAX_EMBEDDED_BYTES);
        int page;
        try {
            page = pages.allocate(nameOffset + size);
        } catch (OutOfMemoryError e) {
            staged.abandon();
            throw e;
        }
        long address = pages.edit(page);
        memory.zero(address, nameOffset);
        staged.writeTo(address + nameOffset);
        setTop(insert(top(), page, name), 1);
        return page;
    }

    /** Removes and frees a page. */
    void remove(int page) {
        setTop(without(top(), items.read(pages.read(page) + nameOffset, new Bytes())), -1);
        free(page);
    }

    /** Frees a page that has left the tree, or whose tree is used no more. */
    void free(int page) {
        items.release(pages.read(page) + nameOffset);
        pages.free(page);
    }

    /** Visits the pages in order. Each is not read again once it has been returned. */
    <T> Iterable<T> inOrder(IntFunction<T> open) {
        return () -> new InOrder<>(open);
    }

    // These return the new top of the subtree that they are given.

    private int insert(int top, int page, Bytes name) {
        if (top == NONE) {
            return balance(page);
        }
        int side = sideFor(compare(top, name));
        setLink(top, side, insert(link(top, side), page, name));
        return balance(top);
    }

    private int without(int top, Bytes name) {
        int order = compare(top, name);
        if (order != 0) {
            int side = sideFor(order);
            setLink(top, side, without(link(top, side), name));
            return balance(top);
        }
        int successor = link(top, RIGHT);
        if (successor == NONE) {
            return link(top, LEFT);
        }
        while (link(successor, LEFT) != NONE) {
            successor = link(successor, LEFT);
        }
        setLink(successor, RIGHT, withoutFirst(link(top, RIGHT)));
        setLink(successor, LEFT, link(top, LEFT));
        return balance(successor);
    }

    private int withoutFirst(int top) {
        if (link(top, LEFT) == NONE) {
            return link(top, RIGHT);
        }
        setLink(top, LEFT, withoutFirst(link(top, LEFT)));
        return balance(top);
    }

    private int balance(int top) {
        int lean = height(link(top, LEFT)) - height(link(top, RIGHT));
        if (Math.abs(lean) < 2) {
            updateHeight(top);
            return top;
        }
        int side = lean > 0 ? LEFT : RIGHT;
        int taller = link(top, side);
        if (height(link(taller, opposite(side))) > height(link(taller, side))) {
            setLink(top, side, rotate(taller, opposite(side)));
        }
        return rotate(top, side);
    }

    /** Raises the child on one side. */
    private int rotate(int top, int side) {
        int raised = link(top, side);
        setLink(top, side, link(raised, opposite(side)));
        setLink(raised, opposite(side), top);
        updateHeight(top);
        updateHeight(raised);
        return raised;
    }

    private void updateHeight(int page) {
        int height = 1 + Math.max(height(link(page, LEFT)), height(link(page, RIGHT)));
        if (height != height(page)) {
            memory.putByte(pages.edit(page) + HEIGHT, height);
        }
    }

    private int height(int page) {
        return page == NONE ? 0 : memory.getByte(pages.read(page) + HEIGHT);
    }

    private int compare(int page, Bytes name) {
        return items.compare(pages.read(page) + nameOffset, name, scratch);
    }

    private int top() {
        return link(anchorPage, anchorOffset + TOP);
    }

    private void setTop(int page, int sizeChange) {
        setLink(anchorPage, anchorOffset + TOP, page);
        setLink(anchorPage, anchorOffset + SIZE, size() + sizeChange);
    }

    private int link(int page, int offset) {
        return memory.getInt(pages.read(page) + offset);
    }

    /** Leaves a link alone if it is the same, since an edit may copy the page for a snapshot. */
    private void setLink(int page, int offset, int target) {
        if (link(page, offset) != target) {
            memory.putInt(pages.edit(page) + offset, target);
        }
    }

    private static int sideFor(int order) {
        return order > 0 ? LEFT : RIGHT;
    }

    private static int opposite(int side) {
        return side == LEFT ? RIGHT : LEFT;
    }

    private final class InOrder<T> implements Iterator<T> {
        private final IntFunction<T> open;
        private final int[] path = new int[height(top())];
        private int depth;

        InOrder(IntFunction<T> open) {
            this.open = open;
            descend(top());
        }

        @Override
        public boolean hasNext() {
            return depth > 0;
        }

        @Override
        public T next() {
            int page = path[--depth];
            descend(link(page, RIGHT));
            return open.apply(page);
        }

        private void descend(int top) {
            for (int page = top; page != NONE; page = link(page, LEFT)) {
                path[depth++] = page;
            }
        }
    }
}
