package dev.aeloop.server.types.lists;

import static dev.aeloop.server.storage.pages.Pages.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.pages.Pages;

/**
 * Reads a list from the left for a snapshot, and marks each chunk saved as it leaves it. It holds
 * no address, so memory may be compacted between elements.
 */
final class ListReader {
    private final Pages pages;
    private final Items items;
    private final ListChunks chunks;
    private final Bytes view = new Bytes();
    private int page;
    private int position;

    ListReader(Pages pages, Items items, ListChunks chunks, int head) {
        this.pages = pages;
        this.items = items;
        this.chunks = chunks;
        page = head;
    }

    boolean hasNext() {
        return page != NONE;
    }

    /** Returns the next element, as a view that is valid until the next call. */
    Bytes next() {
        long chunk = pages.read(page);
        long item = chunks.first(chunk) + position;
        items.read(item, view);
        position += Items.withTrailer(items.size(item));
        if (position == chunks.usedBytes(chunk)) {
            int saved = page;
            page = chunks.neighbour(saved, ListEnd.RIGHT);
            position = 0;
            pages.markSaved(saved);
        }
        return view;
    }
}
