package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes every key to a {@link Sink} once, as it was at one point in time, while commands go on
 * changing the data. This is what Redis forks for.
 *
 * <p>Each entry has a mark bit, and is unsaved while that differs from its table's. Starting a
 * snapshot flips each table's mark, which takes constant time. {@link #step} then saves the entries
 * in hash order, and {@link Database} saves an unsaved one just before it changes. New entries
 * count as saved.
 */
public final class Snapshot {
    /** Receives the entries. It must not throw, since it may run in the middle of a command. */
    public interface Sink {
        /** Saves an entry. It may keep the entry's value, and read it until {@link #release}. */
        void save(SnapshotEntry entry);

        /** Called before a value is edited. A sink that has kept it must finish with it now. */
        void release(Value value);
    }

    /** A value of this size takes too long to save in one step. */
    public static final int LARGE_VALUE_BYTES = 128 * 1024;

    private static final int STEP_ENTRIES = 64;
    private static final int STEP_BYTES = 64 * 1024;

    /** The snapshot's progress through one table, which may be swapped or flushed meanwhile. */
    static final class Part {
        final int database;
        final KeyTable table;
        long cursor;

        /** Whether its database was flushed, so that the snapshot has to close the table. */
        boolean orphaned;

        Part(int database, KeyTable table) {
            this.database = database;
            this.table = table;
        }
    }

    private final Keyspace keyspace;
    private final Sink sink;
    private final boolean tracksChanges;
    private final Deque<Part> parts = new ArrayDeque<>();
    private final SnapshotEntry entry;
    private final IntConsumer collector = this::collect;
    private int[] refs = new int[STEP_ENTRIES];
    private int refCount;
    private boolean hasLargeValues;

    @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping the reads.
    private int prefetchSum;

    Snapshot(Keyspace keyspace, Sink sink, boolean tracksChanges) {
        this.keyspace = keyspace;
        this.sink = sink;
        entry = new SnapshotEntry(keyspace.lruLfu);
        this.tracksChanges = tracksChanges;
        for (Database db : keyspace.databases()) {
            if (db.size() > 0) {
                parts.add(new Part(db.id(), db.table));
                hasLargeValues |= db.table.hasLargeValues();
            }
        }
        if (tracksChanges) {
            parts.forEach(part -> part.table.markAllUnsaved(part));
        }
    }

    public boolean hasLargeValues() {
        return hasLargeValues;
    }

    /** Saves a few more entries, and tells whether any may be left. */
    public boolean step() {
        Part part = parts.peekFirst();
        if (part == null) {
            return false;
        }
        KeyTable table = part.table;
        refCount = 0;
        long next = table.index.scan(part.cursor, STEP_ENTRIES, collector);
        prefetchSum = table.slabs.touch(refs, refCount);
        long bytes = 0;
        for (int i = 0; i < refCount; i++) {
            if (!tracksChanges || table.markSaved(refs[i])) {
                sink.save(entry.pointAt(part.database, table, refs[i]));
                bytes += table.memoryBytes(refs[i]);
            }
            if (tracksChanges && bytes >= STEP_BYTES) {
                return true; // The next step scans these again, and skips the saved ones.
            }
        }
        part.cursor = next;
        if (part.cursor == 0) {
            leave(parts.removeFirst());
        }
        return true;
    }

    /** Returns a key's value, if that is large. */
    public @Nullable Value largeValue(Database db, Bytes key) {
        int ref = db.table.find(key);
        Value value = ref == KeyTable.NONE ? null : db.table.heapValue(ref);
        return value == null || value.memoryBytes() < LARGE_VALUE_BYTES ? null : value;
    }

    /** Saves a stored key ahead of its turn, unless it is saved already. */
    public void saveEarly(Database db, Bytes key) {
        saveIfUnsaved(db.table, db.table.find(key));
    }

    /** Ends the snapshot, once {@link #step} has returned false and no value is kept. */
    public void end() {
        if (tracksChanges) {
            keyspace.snapshot = null;
        }
    }

    void saveIfUnsaved(KeyTable table, int ref) {
        Part part = table.snapshotPart;
        if (part != null && table.markSaved(ref)) {
            sink.save(entry.pointAt(part.database, table, ref));
        }
    }

    void beforeEdit(Value value) {
        sink.release(value);
    }

    /** Frees the tables that only this snapshot holds. */
    void close() {
        parts.forEach(this::leave);
    }

    private void collect(int ref) {
        // A scan returns all entries with one hash together, so there may be more than requested.
        if (refCount == refs.length) {
            refs = Arrays.copyOf(refs, refCount * 2);
        }
        refs[refCount++] = ref;
    }

    private void leave(Part part) {
        if (tracksChanges) {
            part.table.snapshotPart = null;
        }
        if (part.orphaned) {
            part.table.close();
        }
    }
}
