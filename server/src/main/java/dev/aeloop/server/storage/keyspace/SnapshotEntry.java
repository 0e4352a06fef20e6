package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/** One key as a {@link Snapshot} shows it. It and its views are valid until the next is shown. */
public final class SnapshotEntry {
    private final byte[] keyCopy = new byte[EntryHeader.MAX_KEY_BYTES];
    private final Bytes keyView = new Bytes();
    private final EntryStringReader strings = new EntryStringReader();
    private @Nullable KeyTable table;
    private int ref;
    private int database;
    private final LruLfu lruLfu;

    SnapshotEntry(LruLfu usage) {
        this.lruLfu = usage;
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

    /** Is {@link LruLfu#UNKNOWN} while frequency is counted. */
    public int idleSeconds() {
        return lruLfu.idleSeconds(requireNonNull(table).lruLfu(ref));
    }

    /** Is {@link LruLfu#UNKNOWN} unless it is counted. */
    public int frequency() {
        return lruLfu.frequency(requireNonNull(table).lruLfu(ref));
    }

    /** Returns null for a short {@link #string}. */
    public @Nullable Value value() {
        return requireNonNull(table).value(ref);
    }

    public Bytes string() {
        return strings.read(requireNonNull(table), ref);
    }
}
