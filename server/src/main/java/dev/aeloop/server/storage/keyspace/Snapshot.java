package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Shows each key once, as it was at one point in time, while changes go on.
 *
 * <p>Every entry has a mark of one bit, which is its table's unless a snapshot is owed the entry.
 * Beginning flips each table's mark, and so takes constant time. The walk then settles the entries
 * in order of hash, and the door settles one just before it changes. New entries owe nothing.
 */
public final class Snapshot {
    /** Is given the entries. It must not throw, since it may run in the middle of a command. */
    public interface Sink {
        /** Takes an entry. It may keep the entry's value, and read that until it is released. */
        void save(SnapshotEntry entry);

        /** Finishes with a value, if it has kept it: the value is about to be edited. */
        void release(Value value);
    }

    /** A value of this size takes too long to handle in one go. */
    public static final int LARGE_VALUE_BYTES = 128 * 1024;

    private static final int STEP_ENTRIES = 64;
    private static final int STEP_BYTES = 64 * 1024;

    /** One table's share. The table may be swapped or flushed meanwhile. */
    static final class Part {
        final int database;
        final KeyTable table;
        long cursor;

        /** Its database was flushed, so the table is this snapshot's to close. */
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

    Snapshot(Keyspace keyspace, Sink taker, boolean tracksChanges) {
        this.keyspace = keyspace;
        this.sink = taker;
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

    /** Shows a few more entries, and tells whether any may be left. */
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
                return true; // The next step scans these again, and passes over the settled ones.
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

    /** Shows a stored key ahead of its turn, unless it has been shown. */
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
        // Entries with one hash come together, and so may be more than were asked for.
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
