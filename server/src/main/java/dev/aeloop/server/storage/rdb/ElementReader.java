package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import java.io.IOException;

/** Reads the elements of a collection in RDB, whichever encoding it has. */
public interface ElementReader {
    /**
     * Returns the approximate count that the data claims. It is untrusted: bound what it allocates.
     */
    int expectedCount();

    boolean hasNext() throws RdbException;

    /** Returns the next element, as a view that stays valid through one more call. */
    Bytes next() throws IOException;
}
