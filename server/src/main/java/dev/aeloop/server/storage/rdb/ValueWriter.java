package dev.aeloop.server.storage.rdb;

/** Writes one value in steps. Between them the value may be read, but must not change. */
public interface ValueWriter {
    /** Returns the type byte, which goes before the key. */
    int type();

    /**
     * Writes about 32 KB more, and tells whether to call again. {@code out} may differ each time.
     */
    boolean writeSome(RdbOutput out);
}
