package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A database and a key, for use as a map key. Its hash is secret, so clients cannot force
 * collisions.
 */
public final class KeyName {
    private final Database db;
    private final Bytes key;
    private final int hash;

    KeyName(Database db, Bytes key, int hash) {
        this.db = db;
        this.key = key;
        this.hash = hash;
    }

    public Database db() {
        return db;
    }

    public Bytes key() {
        return key;
    }

    /** Returns an equal name that outlives the request. */
    public KeyName copy() {
        return new KeyName(db, key.copy(), hash);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyName that && db == that.db && key.equals(that.key);
    }

    @Override
    public int hashCode() {
        return hash + db.id();
    }
}
