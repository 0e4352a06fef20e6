package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;

/** Shows one entry's string at a time, with no allocation. */
final class EntryStringReader {
    private final byte[] copy = new byte[EntryHeader.MAX_STRING_BYTES];
    private final Bytes view = new Bytes();

    Bytes read(KeyTable table, int ref) {
        if (table.holdsString(ref)) {
            return view.point(copy, 0, table.copyString(ref, copy));
        }
        if (table.heapValue(ref) instanceof StringValue string) {
            return view.point(string.array(), 0, string.length());
        }
        throw new WrongTypeException();
    }

    /** The view may be all that keeps a deleted long string alive. */
    void clear() {
        view.clear();
    }
}
