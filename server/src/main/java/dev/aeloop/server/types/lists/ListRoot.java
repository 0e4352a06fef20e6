package dev.aeloop.server.types.lists;

import static dev.aeloop.server.storage.pages.Pages.NONE;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * A list's root, and the links between its chunks. A small list's root is its only chunk. A list
 * that is a {@code quicklist}, or has an element out of line, is <i>linked</i>: its chunks are
 * pages, and its root describes them.
 *
 * <pre>
 * mark | is quicklist | head | tail | elements out of line | size | bytes
 * </pre>
 *
 * <p>What most commands need is read once, into fields that every change keeps up to date.
 */
final class ListRoot {
    /** Stands where a chunk has its count, which is never this high. */
    private static final int LINKED_MARK = 0xffff;

    private static final int IS_QUICKLIST = 2;
    private static final int HEAD = 4;
    private static final int TAIL = 8;
    private static final int OUT_OF_LINE_COUNT = 12;
    private static final int SIZE = 16;

    /** The bytes of all the items, with the strings that are out of line. */
    private static final int BYTES = 24;

    private static final int LINKED_BYTES = 32;

    private final Pages pages;
    private final NativeMemory memory;
    private final ListChunks chunks;
    private final ListChunkLimit limit;

    // The ends are NONE in an empty list, and ROOT in a small one.
    private int head;
    private int tail;
    private long size;
    private boolean isLinked;
    private boolean isQuicklist;

    ListRoot(Pages pages, ListChunks chunks, ListChunkLimit limit) {
        this.pages = pages;
        this.chunks = chunks;
        this.limit = limit;
        memory = pages.memory();
    }

    void load() {
        boolean isEmpty = pages.length(ROOT) == 0;
        long root = pages.read(ROOT);
        isLinked = !isEmpty && isLinked(memory, root);
        if (isLinked) {
            isQuicklist = memory.getByte(root + IS_QUICKLIST) != 0;
            head = memory.getInt(root + HEAD);
            tail = memory.getInt(root + TAIL);
            size = memory.getLong(root + SIZE);
        } else {
            isQuicklist = false;
            head = isEmpty ? NONE : ROOT;
            tail = head;
            size = isEmpty ? 0 : chunks.count(root);
        }
    }

    long size() {
        return size;
    }

    /** Returns the chunk at an end, or {@link Pages#NONE} if the list is empty. */
    int pageAt(ListEnd end) {
        return end == ListEnd.LEFT ? head : tail;
    }

    /** Returns the chunk at an end of the list whose root, not empty, is at an address. */
    static int pageAt(NativeMemory memory, long root, ListEnd end) {
        return isLinked(memory, root) ? memory.getInt(root + fieldOf(end)) : ROOT;
    }

    boolean isQuicklist() {
        return isQuicklist;
    }

    /** Overrides the encoding. Only making a small list a {@code quicklist} can fail. */
    void setQuicklist(boolean wanted) {
        if (wanted != isQuicklist) {
            if (!isLinked) {
                expand();
            }
            memory.putByte(pages.edit(ROOT) + IS_QUICKLIST, wanted ? 1 : 0);
            isQuicklist = wanted;
        }
    }

    boolean hasOutOfLine() {
        return isLinked && memory.getInt(pages.read(ROOT) + OUT_OF_LINE_COUNT) > 0;
    }

    /** Counts items that came or went. */
    void count(long items, long bytes) {
        size += items;
        if (!isLinked) {
            return;
        }
        long root = pages.edit(ROOT);
        long total = memory.getLong(root + BYTES) + bytes;
        memory.putLong(root + SIZE, size);
        memory.putLong(root + BYTES, total);
        if (!isQuicklist && items >= 0 && !limit.fitsListpack(size, total)) {
            setQuicklist(true);
        }
    }

    /** Counts a string that is out of line, with a {@code sign} of 1 or -1. Call it first. */
    void countOutOfLine(int sign, int length) {
        long root = pages.edit(ROOT);
        memory.putInt(root + OUT_OF_LINE_COUNT, memory.getInt(root + OUT_OF_LINE_COUNT) + sign);
        memory.putLong(root + BYTES, memory.getLong(root + BYTES) + (long) sign * length);
    }

    /** Makes an empty list's root a chunk for one item, and returns that item's address. */
    long beginSmall(int bytes) {
        long item = chunks.createInRoot(1, bytes);
        head = ROOT;
        tail = ROOT;
        return item;
    }

    /** Makes a small or empty list linked, and returns its chunk, if it has one. */
    int expand() {
        int count = (int) size;
        int page = count == 0 ? NONE : chunks.copyFrom(ROOT, 0, count);
        long root;
        try {
            root = pages.resize(ROOT, LINKED_BYTES);
        } catch (OutOfMemoryError e) {
            if (page != NONE) {
                pages.free(page);
            }
            throw e;
        }
        memory.zero(root, LINKED_BYTES);
        memory.putShort(root, LINKED_MARK);
        isLinked = true;
        if (page != NONE) {
            link(page, NONE, NONE);
            memory.putLong(root + SIZE, count);
            memory.putLong(root + BYTES, chunks.usedBytes(pages.read(page)));
        }
        return page;
    }

    /** Makes a linked list small again, if it is down to half of one chunk. Never fails. */
    void shrink() {
        if (!isLinked || head != tail) {
            return;
        }
        if (head == NONE) {
            remove(ROOT);
        } else if (limit.fitsHalfListpack(size, memory.getLong(pages.read(ROOT) + BYTES))) {
            setQuicklist(false);
            if (!hasOutOfLine()) {
                moveIntoRoot(head);
            }
        }
    }

    /** Puts an unlinked chunk between two others, either of which may be {@link Pages#NONE}. */
    void link(int page, int left, int right) {
        join(left, page);
        join(page, right);
    }

    /** Unlinks and frees a chunk, whose items the caller has released and counted. */
    void remove(int page) {
        if (page == ROOT) {
            pages.resize(ROOT, 0);
            load();
        } else {
            join(chunks.neighbour(page, ListEnd.LEFT), chunks.neighbour(page, ListEnd.RIGHT));
            pages.free(page);
        }
    }

    private void moveIntoRoot(int page) {
        long chunk = pages.read(page);
        int bytes = chunks.usedBytes(chunk);
        long items;
        try {
            items = chunks.createInRoot(chunks.count(chunk), bytes);
        } catch (OutOfMemoryError e) {
            return; // It can stay linked, and removing must work on a full server.
        }
        memory.move(chunks.first(chunk), items, bytes);
        pages.free(page);
        load();
    }

    private void join(int left, int right) {
        if (left == NONE) {
            head = right;
            memory.putInt(pages.edit(ROOT) + HEAD, right);
        } else {
            chunks.setNeighbour(left, ListEnd.RIGHT, right);
        }
        if (right == NONE) {
            tail = left;
            memory.putInt(pages.edit(ROOT) + TAIL, left);
        } else {
            chunks.setNeighbour(right, ListEnd.LEFT, left);
        }
    }

    private static boolean isLinked(NativeMemory memory, long root) {
        return memory.getUnsignedShort(root) == LINKED_MARK;
    }

    private static int fieldOf(ListEnd end) {
        return end == ListEnd.LEFT ? HEAD : TAIL;
    }
}
