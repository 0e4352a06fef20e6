package dev.aeloop.server.types.lists;

import static dev.aeloop.server.storage.pages.Pages.NONE;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * The layout of a list's chunks, and the moving of bytes within them. A chunk holds consecutive
 * items with their trailers, like a quicklist node.
 *
 * <pre>
 * in a page    count | start | end | left | right | room | items | room
 * in the root  count | start | end | room | items | room
 * </pre>
 *
 * <p>The room makes both ends cheap to edit. It is a small fraction of the items, so that a chunk
 * wastes little, and still moves only once for many pushes or pops.
 *
 * <p>Here a {@code page} is a chunk's number, which may be the root's, and a {@code chunk} is its
 * address. A {@code position} counts bytes from the first item.
 */
final class ListChunks {
    private static final int COUNT = 0;
    private static final int START = 2;
    private static final int END = 4;
    private static final int LEFT = 6;
    private static final int RIGHT = 10;
    private static final int ROOT_HEADER_BYTES = LEFT;
    static final int PAGE_HEADER_BYTES = 14;

    private static final int TINY_BLOCK_BYTES = 512;

    /** A chunk that grows gets room for this fraction of the whole list. */
    private static final int ROOM_DIVISOR = 64;

    /** A page gets at least this room, because the small size classes are close together. */
    private static final int MIN_PAGE_ROOM_BYTES = 128;

    // A chunk is trimmed when its room is over these fractions of its items. Only a few of a
    // list's pages have room, so they may keep more.
    private static final int ROOT_TRIM_DIVISOR = 32;
    private static final int PAGE_TRIM_DIVISOR = 6;

    private final Pages pages;
    private final NativeMemory memory;
    private final ListChunkLimit limit;

    ListChunks(Pages pages, ListChunkLimit limit) {
        this.pages = pages;
        this.limit = limit;
        memory = pages.memory();
    }

    int count(long chunk) {
        return memory.getUnsignedShort(chunk + COUNT);
    }

    /** Returns the address of the first item. */
    long first(long chunk) {
        return chunk + start(chunk);
    }

    /** Returns the bytes that the items take, which is the position after the last. */
    int usedBytes(long chunk) {
        int bounds = memory.getInt(chunk + START);
        return (bounds >>> Short.SIZE) - (bounds & 0xffff);
    }

    /** Returns the address of the items' first or last byte. */
    static long outermostByte(NativeMemory memory, long chunk, ListEnd side) {
        return side == ListEnd.LEFT
                ? chunk + memory.getUnsignedShort(chunk + START)
                : chunk + memory.getUnsignedShort(chunk + END) - 1;
    }

    /** Returns the page on one side of a chunk, or {@link Pages#NONE}. */
    int neighbour(int page, ListEnd side) {
        return page == ROOT ? NONE : memory.getInt(pages.read(page) + fieldOf(side));
    }

    void setNeighbour(int page, ListEnd side, int neighbour) {
        memory.putInt(pages.edit(page) + fieldOf(side), neighbour);
    }

    /** Tells whether a chunk stays within the limit with so many more items and bytes. */
    boolean accepts(long chunk, int count, int bytes) {
        return allows(count(chunk) + count, usedBytes(chunk) + bytes);
    }

    /** Tells whether a chunk of so many items and bytes is within the limit. */
    boolean allows(int count, int bytes) {
        return count <= limit.maxCount() && PAGE_HEADER_BYTES + bytes <= maxLength();
    }

    /** Returns an unlinked page for so many items, which the caller must write. */
    int create(int count, int bytes) {
        int page = pages.allocate(PAGE_HEADER_BYTES + bytes);
        long chunk = pages.edit(page);
        setHeader(chunk, count, PAGE_HEADER_BYTES, bytes);
        memory.putInt(chunk + LEFT, NONE);
        memory.putInt(chunk + RIGHT, NONE);
        return page;
    }

    /** Makes the root such a chunk, and returns the address for its items. */
    long createInRoot(int count, int bytes) {
        long chunk = pages.resize(ROOT, ROOT_HEADER_BYTES + bytes);
        setHeader(chunk, count, ROOT_HEADER_BYTES, bytes);
        return chunk + ROOT_HEADER_BYTES;
    }

    /** Returns an unlinked copy of a chunk's last {@code count} items, from their position on. */
    int copyFrom(int page, int position, int count) {
        int bytes = usedBytes(pages.read(page)) - position;
        int copy = create(count, bytes);
        memory.move(first(pages.read(page)) + position, first(pages.edit(copy)), bytes);
        return copy;
    }

    /**
     * Makes a gap for {@code count} more items in a chunk that {@link #accepts} them, and returns
     * its address. If that fails, nothing has changed.
     */
    long open(int page, int position, int count, int bytes) {
        long chunk = pages.edit(page);
        int start = start(chunk);
        int used = end(chunk) - start;
        if (position < used - position && bytes <= start - headerBytes(page)) {
            memory.move(chunk + start, chunk + start - bytes, position);
            start -= bytes;
        } else if (position == 0) {
            chunk = grow(page, headerBytes(page) + used, bytes);
            int newStart = pages.length(page) - used - bytes;
            memory.move(chunk + start, chunk + newStart + bytes, used);
            start = newStart;
        } else {
            if (start + used + bytes > pages.length(page)) {
                chunk = makeRoomAtEnd(page, bytes);
                start = start(chunk);
            }
            long gap = chunk + start + position;
            memory.move(gap, gap + bytes, used - position);
        }
        setHeader(chunk, count(chunk) + count, start, used + bytes);
        return chunk + start + position;
    }

    /**
     * Does as {@link #open} for one item at an end, if the chunk has the room there and accepts the
     * item. Otherwise returns 0. It serves most pushes, so it reads the header only once.
     */
    long tryOpenAt(int page, ListEnd side, int bytes) {
        long chunk = pages.edit(page);
        int count = count(chunk);
        int bounds = memory.getInt(chunk + START);
        int start = bounds & 0xffff;
        int end = bounds >>> Short.SIZE;
        int room = side == ListEnd.LEFT ? start - headerBytes(page) : pages.length(page) - end;
        if (bytes > room || !allows(count + 1, end - start + bytes)) {
            return 0;
        }
        int newStart = side == ListEnd.LEFT ? start - bytes : start;
        setHeader(chunk, count + 1, newStart, end - start + bytes);
        return chunk + (side == ListEnd.LEFT ? newStart : end);
    }

    /** Removes {@code count} items, by moving whichever side of them is shorter. */
    void close(int page, int position, int count, int bytes) {
        long chunk = pages.edit(page);
        int start = start(chunk);
        int used = end(chunk) - start - bytes;
        if (position < used - position) {
            memory.move(chunk + start, chunk + start + bytes, position);
            start += bytes;
        } else {
            long gap = chunk + start + position;
            memory.move(gap + bytes, gap, used - position);
        }
        setHeader(chunk, count(chunk) - count, start, used);
    }

    /**
     * Removes {@code count} items from an end of a chunk that has more, and trims it if need be.
     */
    void closeAt(int page, ListEnd side, int count, int bytes) {
        long chunk = pages.edit(page);
        int used = usedBytes(chunk) - bytes;
        setHeader(
                chunk,
                count(chunk) - count,
                start(chunk) + (side == ListEnd.LEFT ? bytes : 0),
                used);
        trimIfSparse(page, used);
    }

    /** Gives back a chunk's room if removals have left too much of it. */
    void trimIfSparse(int page) {
        trimIfSparse(page, usedBytes(pages.read(page)));
    }

    private void trimIfSparse(int page, int used) {
        int allowed =
                page == ROOT ? used / ROOT_TRIM_DIVISOR : used / PAGE_TRIM_DIVISOR + 2 * pageRoom();
        if (pages.length(page) - headerBytes(page) - used > allowed) {
            trim(page);
        }
    }

    /** Gives back all of a chunk's room. */
    void trim(int page) {
        pages.resize(page, end(moveToFront(page)));
    }

    private long makeRoomAtEnd(int page, int bytes) {
        long chunk = pages.read(page);
        if (end(chunk) + bytes > maxLength()) {
            chunk = moveToFront(page);
        }
        // The root needs no room here, since its block has some and nothing has to move.
        return page == ROOT
                ? pages.resize(ROOT, end(chunk) + bytes)
                : grow(page, end(chunk), bytes);
    }

    /** Lengthens a chunk to take an item after {@code keptBytes}, and some more of that size. */
    private long grow(int page, int keptBytes, int bytes) {
        int needed = keptBytes + bytes;
        int room = page == ROOT ? needed / ROOM_DIVISOR : pageRoom();
        int moreItems = Math.min(room / bytes, limit.maxCount() - count(pages.read(page)) - 1);
        int wanted = needed + Math.max(moreItems, 0) * bytes;
        int length = Math.min(page == ROOT ? wanted : Pages.roundUp(wanted), maxLength());
        return length > pages.length(page) ? pages.resize(page, length) : pages.edit(page);
    }

    private int pageRoom() {
        return Arithmetic.clamp(
                pages.pageBytes() / ROOM_DIVISOR,
                MIN_PAGE_ROOM_BYTES,
                Math.max(maxLength() / 4, MIN_PAGE_ROOM_BYTES));
    }

    private long moveToFront(int page) {
        long chunk = pages.edit(page);
        int used = usedBytes(chunk);
        if (start(chunk) > headerBytes(page)) {
            memory.move(first(chunk), chunk + headerBytes(page), used);
            setHeader(chunk, count(chunk), headerBytes(page), used);
        }
        return chunk;
    }

    /** Returns the length of a full chunk, with which its block fills a size class. */
    private int maxLength() {
        return (pages.isTiny() ? TINY_BLOCK_BYTES : limit.maxBytes()) - Pages.HEADER_BYTES;
    }

    private int start(long chunk) {
        return memory.getUnsignedShort(chunk + START);
    }

    private int end(long chunk) {
        return memory.getUnsignedShort(chunk + END);
    }

    private void setHeader(long chunk, int count, int start, int usedBytes) {
        memory.putShort(chunk + COUNT, count);
        memory.putInt(chunk + START, start | ((start + usedBytes) << Short.SIZE));
    }

    private static int headerBytes(int page) {
        return page == ROOT ? ROOT_HEADER_BYTES : PAGE_HEADER_BYTES;
    }

    private static int fieldOf(ListEnd side) {
        return side == ListEnd.LEFT ? LEFT : RIGHT;
    }
}
