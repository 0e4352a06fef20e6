package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/** One key as a {@link Snapshot} shows it. It and its views are valid until the next is shown. */
public final class Entry {
    private final byte[] keyCopy = new byte[Header.MAX_KEY_BYTES];
    private final Bytes keyView = new Bytes();
    private final StringWindow strings = new StringWindow();
    private @Nullable KeyTable table;
    private int ref;
    private int database;
    private final Usage usage;

    Entry(Usage usage) {
        this.usage = usage;
    }

    Entry show(int database, KeyTable table, int ref) {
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
        return requireNonNull(table).showKey(ref, keyCopy, keyView);
    }

    public long deadline() {
        return requireNonNull(table).deadline(ref);
    }

    /** Is {@link Usage#UNKNOWN} while frequency is counted. */
    public int idleSeconds() {
        return usage.idleSeconds(requireNonNull(table).lastUse(ref));
    }

    /** Is {@link Usage#UNKNOWN} unless it is counted. */
    public int frequency() {
        return usage.frequency(requireNonNull(table).lastUse(ref));
    }

    /** Returns null for a short {@link #string}. */
    public @Nullable Value value() {
        return requireNonNull(table).value(ref);
    }

    public Bytes string() {
        return strings.show(requireNonNull(table), ref);
    }
}
