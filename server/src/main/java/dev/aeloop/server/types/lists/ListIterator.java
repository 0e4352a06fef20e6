package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Iterator;
import java.util.List;

/** Iterates over a list's elements, as arguments for RPUSH. The list must not change meanwhile. */
public final class ListIterator implements Iterator<List<Bytes>> {
    private final ListCursor cursor;
    private long leftCount;

    public ListIterator(ListValue list) {
        cursor = list.cursorAt(ListEnd.LEFT);
        leftCount = list.size();
    }

    @Override
    public boolean hasNext() {
        return leftCount > 0;
    }

    @Override
    public List<Bytes> next() {
        Bytes element = cursor.read(new Bytes());
        cursor.stepAwayFrom(ListEnd.LEFT);
        leftCount--;
        return List.of(element);
    }
}
