package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The collections that recently became heap objects, and may be stored {@linkplain InlineValue
 * inline} again. The newest few wait, so that a hot key is not copied out and back for every
 * command.
 */
final class InlineValueQueue {
    /** Few enough that the objects die before the garbage collector promotes them. */
    private static final int WAITING = 64;

    /** Identifies a key by its hash, since its entry may move or be deleted meanwhile. */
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
            // The collection stays a heap object, which works just as well.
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
        key.next = null; // Once promoted, it would keep all later keys alive.
        if (--count == 0) {
            newest = null;
        }
        return key;
    }
}
