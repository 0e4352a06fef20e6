package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.storage.pages.Pages;

/** Pulls into the CPU cache the pages that a command will need, for a batch of values. */
public interface ValuePrefetcher {
    /** Returns the type of the values. A key of another type is left out. */
    Type type();

    /**
     * Reads ahead from the addresses of {@code count} roots that are not inline. It may overwrite
     * those, and can read any page through {@code pages}. The result only keeps the JIT from
     * dropping the reads.
     */
    long fetch(Pages pages, long[] roots, int count);
}
