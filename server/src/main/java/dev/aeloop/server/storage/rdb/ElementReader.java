package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import java.io.IOException;

/** The strings that a stored collection consists of, however they are laid out. */
public interface ElementReader {
    /** Returns about how many the data claims to have. Nothing may be allocated by it. */
    int expectedCount();

    boolean hasNext() throws RdbException;

    /** Returns a view that lasts until the next call but one. */
    Bytes next() throws IOException;
}
