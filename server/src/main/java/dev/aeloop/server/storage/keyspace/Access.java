package dev.aeloop.server.storage.keyspace;

/** Why a key is looked up, which decides the lookup's side effects. */
public enum Access {
    /** Counts as a keyspace hit or miss, and updates the key's LRU or LFU data. */
    READ,
    /** Counts as a hit or a miss, but leaves the LRU or LFU data alone, as TYPE and TTL do. */
    INSPECT,
    /** Like {@link #INSPECT}, but a miss sends no {@code keymiss} notification. */
    INSPECT_QUIETLY,
    /** Updates the LRU or LFU data, but is no hit or miss. For a command that goes on to write. */
    WRITE,
    /** Has no side effect: not even an expired key is deleted. */
    PEEK
}
