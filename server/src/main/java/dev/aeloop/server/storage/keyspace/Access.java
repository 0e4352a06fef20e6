package dev.aeloop.server.storage.keyspace;

/** Why a key is looked up, which decides what the look-up counts as. */
public enum Access {
    /** Counts as a hit or a miss, and as a use of the key. */
    READ,
    /** Counts as a hit or a miss alone, as TYPE and TTL do. */
    INSPECT,
    /** Is {@link #INSPECT}, except that no observer hears of a miss. */
    INSPECT_QUIETLY,
    /** Counts as a use alone, as a command that goes on to write does. */
    WRITE,
    /** Leaves no trace: not even an expired key is removed. */
    PEEK
}
