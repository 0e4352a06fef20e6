package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/** A view of the key that a {@link Snapshot} is saving. It is reused for the next key. */
public final class SnapshotEntry {
    private final byte[] keyCopy = new byte[EntryHeader.MAX_KEY_BYTES];
    private final Bytes keyView = new Bytes();
    private final EntryStringReader strings = new EntryStringReader();
    private @Nullable KeyTable table;
    private int ref;
    private int database;
    private final LruLfu lruLfu;

    SnapshotEntry(LruLfu lruLfu) {
        this.lruLfu = lruLfu;
    }

    SnapshotEntry pointAt(int database, KeyTable table, int ref) {
        this.database = database;
        this.table = table;
        this.ref = ref;
        return this;
    }

    /** Returns the number that the key's database had when the snapshot began. */
    public int database() {
        return database;
    }

    public Bytes key() {
        return requireNonNull(table).viewKey(ref, keyCopy, keyView);
    }

    public long expireAt() {
        return requireNonNull(table).expireAt(ref);
    }

    /** Returns the LRU idle time, or {@link LruLfu#UNKNOWN} under an LFU policy. */
    public int idleSeconds() {
        return lruLfu.idleSeconds(requireNonNull(table).lruLfu(ref));
    }

    /** Returns the LFU counter, or {@link LruLfu#UNKNOWN} unless the policy is LFU. */
    public int frequency() {
        return lruLfu.frequency(requireNonNull(table).lruLfu(ref));
    }

    /** Returns the value, or null if it is a short string: read that with {@link #string}. */
    public @Nullable Value value() {
        return requireNonNull(table).value(ref);
    }

    public Bytes string() {
        return strings.read(requireNonNull(table), ref);
    }
}
