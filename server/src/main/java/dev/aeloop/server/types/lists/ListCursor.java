package dev.aeloop.server.types.lists;

import static dev.aeloop.server.storage.pages.Pages.NONE;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.pages.Pages;

/** An element's place in a list. It holds addresses, so it is valid until the list changes. */
final class ListCursor {
    private final Pages pages;
    private final Items items;
    private final ListChunks chunks;
    private final ListRoot root;

    private int page;
    private long first;
    private long end;
    private long item;

    ListCursor(Pages pages, Items items, ListChunks chunks, ListRoot root) {
        this.pages = pages;
        this.items = items;
        this.chunks = chunks;
        this.root = root;
    }

    /** Returns the element's chunk, or {@link Pages#NONE} once it has stepped past an end. */
    int page() {
        return page;
    }

    long item() {
        return item;
    }

    /** Returns the element's position in its chunk. */
    int position() {
        return (int) (item - first);
    }

    void moveTo(ListEnd side) {
        enter(root.pageAt(side), side);
    }

    /** Moves to an index that is in range, from whichever end is nearer. */
    void moveTo(long index) {
        long fromRight = root.size() - 1 - index;
        ListEnd side = index <= fromRight ? ListEnd.LEFT : ListEnd.RIGHT;
        long rest = Math.min(index, fromRight);
        int holder = root.pageAt(side);
        int count;
        while (rest >= (count = chunks.count(pages.read(holder)))) {
            rest -= count;
            holder = chunks.neighbour(holder, side.opposite());
        }
        if (rest > count / 2) {
            side = side.opposite();
            rest = count - 1 - rest;
        }
        for (enter(holder, side); rest > 0; rest--) {
            stepAwayFrom(side);
        }
    }

    void stepAwayFrom(ListEnd side) {
        if (side == ListEnd.LEFT) {
            item += Items.withTrailer(items.size(item));
            if (item == end) {
                enter(chunks.neighbour(page, ListEnd.RIGHT), side);
            }
        } else if (item == first) {
            enter(chunks.neighbour(page, ListEnd.LEFT), side);
        } else {
            item -= items.sizeBefore(item);
        }
    }

    /** Writes so many elements from here to the right, and leaves the cursor anywhere. */
    void writeOnwards(long count, RespWriter reply) {
        for (long rest = count; ; enter(chunks.neighbour(page, ListEnd.RIGHT), ListEnd.LEFT)) {
            rest -= items.writeRun(item, end, rest, reply);
            if (rest == 0) {
                return;
            }
        }
    }

    private void enter(int entered, ListEnd side) {
        page = entered;
        if (entered != NONE) {
            long chunk = pages.read(entered);
            first = chunks.first(chunk);
            end = first + chunks.usedBytes(chunk);
            item = side == ListEnd.LEFT ? first : end - items.sizeBefore(end);
        }
    }
}
