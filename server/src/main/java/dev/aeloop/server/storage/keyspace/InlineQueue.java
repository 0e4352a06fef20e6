package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The collections that lately became objects, and may go back to being {@link InlineValue}. The
 * newest few wait, so that a busy key is not copied out and in again for every command.
 */
final class InlineQueue {
    /** So few are gone again before the collector would have moved them to its old generation. */
    private static final int WAITING = 64;

    /** Names a key by its hash, since the entry may move or go meanwhile. */
    private static final class Key {
        final KeyTable table;
        final int hash;
        @Nullable Key next;

        Key(KeyTable table, int hash) {
            this.table = table;
            this.hash = hash;
        }
    }

    private @Nullable Key oldest;
    private @Nullable Key newest;
    private int count;

    void add(KeyTable table, int hash) {
        link(new Key(table, hash));
    }

    /** No command may be in the middle of an edit. */
    void inlineAllButNewest() {
        while (count > WAITING) {
            inlineOldest();
        }
    }

    /** No command may be in the middle of an edit. */
    void inlineAll() {
        while (count > 0) {
            inlineOldest();
        }
    }

    void forget(KeyTable table) {
        for (int left = count; left > 0; left--) {
            Key key = unlink();
            if (key.table != table) {
                link(key);
            }
        }
    }

    private void inlineOldest() {
        Key key = unlink();
        try {
            key.table.inline(key.hash);
        } catch (OutOfMemoryError ignored) {
            // It stays an object, which serves as well.
        }
    }

    private void link(Key key) {
        if (newest == null) {
            oldest = key;
        } else {
            newest.next = key;
        }
        newest = key;
        count++;
    }

    private Key unlink() {
        Key key = requireNonNull(oldest);
        oldest = key.next;
        key.next = null; // From the old generation, it would keep every later one alive.
        if (--count == 0) {
            newest = null;
        }
        return key;
    }
}
