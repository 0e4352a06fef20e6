package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.bytes.Bytes;

/** A position in a list, valid until the list changes. Stepping past an end wraps around. */
final class ListCursor {
    ListChunk chunk;
    int position;

    ListCursor(ListChunk chunk, int position) {
        this.chunk = chunk;
        this.position = position;
    }

    Bytes read(Bytes view) {
        return chunk.items.read(position, view);
    }

    boolean matches(Bytes element) {
        return chunk.items.matches(position, element);
    }

    void stepAwayFrom(ListEnd end) {
        if (end == ListEnd.LEFT) {
            position = chunk.items.next(position);
            if (position == chunk.items.end()) {
                chunk = chunk.next;
                position = 0;
            }
        } else {
            if (position == 0) {
                chunk = chunk.previous;
                position = chunk.items.end();
            }
            position = chunk.items.previous(position);
        }
    }
}
