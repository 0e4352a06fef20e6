package dev.aeloop.server.types.lists;

import dev.aeloop.server.storage.packed.Packed;

/** A run of a list's elements. The chunks form a ring, so the first one's previous is the last. */
final class Chunk {
    final Packed items;
    Chunk previous = this;
    Chunk next = this;

    /** Its share of the list's memory estimate. */
    long countedBytes;

    Chunk(Packed items) {
        this.items = items;
    }

    /** Returns the position of the element at one end. */
    int positionAt(End end) {
        return end == End.LEFT ? 0 : items.previous(items.end());
    }

    /** Returns the neighbour that is further from an end. */
    Chunk awayFrom(End end) {
        return end == End.LEFT ? next : previous;
    }

    void linkAfter(Chunk other) {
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
