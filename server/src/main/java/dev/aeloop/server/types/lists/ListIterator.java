package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Iterator;
import java.util.List;

/** Iterates over a list's elements, as arguments for RPUSH. Each is valid until the next. */
public final class ListIterator implements Iterator<List<Bytes>> {
    private final ListReader reader;

    public ListIterator(ListValue list) {
        reader = list.reader();
    }

    @Override
    public boolean hasNext() {
        return reader.hasNext();
    }

    @Override
    public List<Bytes> next() {
        return List.of(reader.next());
    }
}
