package dev.aeloop.server.types.lists;

import dev.aeloop.server.storage.packed.PackedStrings;

/**
 * Consecutive elements of a list, like a quicklist node. The chunks form a ring, so the first one's
 * previous is the last.
 */
final class ListChunk {
    final PackedStrings items;
    ListChunk previous = this;
    ListChunk next = this;

    /** Its share of the list's memory estimate. */
    long countedBytes;

    ListChunk(PackedStrings items) {
        this.items = items;
    }

    /** Returns the position of the element at one end. */
    int positionAt(ListEnd end) {
        return end == ListEnd.LEFT ? 0 : items.previous(items.end());
    }

    /** Returns the neighbour that is further from an end. */
    ListChunk awayFrom(ListEnd end) {
        return end == ListEnd.LEFT ? next : previous;
    }

    void linkAfter(ListChunk other) {
        previous = other;
        next = other.next;
        next.previous = this;
        other.next = this;
    }

    void unlink() {
        previous.next = next;
        next.previous = previous;
        previous = this;
        next = this;
    }
}
