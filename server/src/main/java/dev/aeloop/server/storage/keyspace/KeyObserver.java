package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;

/**
 * Sees everything that goes through the door. From these calls it may only {@linkplain Access#PEEK
 * peek} at keys, and it must {@linkplain Bytes#copy copy} a key to keep it.
 */
public interface KeyObserver {
    /** The key has come into being. {@link #changed} follows. */
    default void added(Database db, Bytes key) {}

    default void changed(Database db, Bytes key, KeyEvent event) {}

    /** A command wanted to read the key, and there was none. */
    default void missed(Database db, Bytes key) {}

    /** Every key of the database is about to go. */
    default void beforeFlush(Database db) {}

    /** The two databases have exchanged their keys. */
    default void swapped(Database first, Database second) {}
}
