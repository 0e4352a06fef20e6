package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;

/** Reads entries' strings without allocating. Each result is valid until the next read. */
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

    /** Drops the view, which may be all that keeps a deleted long string alive. */
    void clear() {
        view.clear();
    }
}
