package dev.aeloop.server.storage.keyspace;

import static dev.aeloop.server.storage.keyspace.EntryHeader.EXPIRES;
import static dev.aeloop.server.storage.keyspace.EntryHeader.HEAP_KEY;
import static dev.aeloop.server.storage.keyspace.EntryHeader.HEAP_VALUE;
import static dev.aeloop.server.storage.keyspace.EntryHeader.INLINE_VALUE;
import static dev.aeloop.server.storage.keyspace.EntryHeader.has;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.index.HashIndex;
import dev.aeloop.server.storage.slab.Budget;
import dev.aeloop.server.storage.slab.Slabs;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Stores one database's keys. Each is an entry: a block in a slab, laid out as {@link EntryHeader}
 * describes and addressed by a ref. Expiring keys and notifying observers are left to {@link
 * Database}.
 *
 * <p>A method that may move an entry returns its new ref. Every change allocates first, so one that
 * runs out of memory leaves the table as it was.
 */
final class KeyTable implements AutoCloseable {
    static final int NONE = HashIndex.NONE;
    static final long NEVER = -1;

    final HashIndex index = new HashIndex();
    final Expires expires = new Expires();
    final Slabs slabs;
    private final HeapObjects heapObjects = new HeapObjects();
    private final InlineValueKinds inlineKinds = new InlineValueKinds();
    private final SipHash hasher;
    private final Budget budget;

    /** Set while a running snapshot may have unsaved entries in this table. */
    Snapshot.@Nullable Part snapshotPart;

    /** Null unless this is a writable replica whose own clients have set expire times. */
    @Nullable ReplicaLocalExpires localExpires;

    private long mark;

    /** Where the {@link Evictor}'s next sample begins. */
    long sampleCursor;

    KeyTable(SipHash hasher, Budget budget) {
        slabs = new Slabs(budget);
        this.hasher = hasher;
        this.budget = budget;
    }

    int find(Bytes key) {
        int hash = key.hash(hasher);
        for (int nth = 0; ; nth++) {
            int ref = index.candidate(hash, nth);
            if (ref == NONE || hasKey(ref, key)) {
                return ref;
            }
        }
    }

    private boolean hasKey(int ref, Bytes key) {
        ByteBuffer block = slabs.buffer(ref);
        long header = block.getLong(Slabs.offset(ref));
        int start = Slabs.offset(ref) + EntryHeader.BYTES;
        if (has(header, HEAP_KEY)) {
            return key.equals(heapObjects.get(block.getInt(start)));
        }
        int length = key.length();
        if (EntryHeader.keyBytes(header) != length) {
            return false;
        }
        int i = 0;
        for (; i <= length - Long.BYTES; i += Long.BYTES) {
            if (block.getLong(start + i) != key.wordAt(i)) {
                return false;
            }
        }
        for (; i < length; i++) {
            if (block.get(start + i) != key.at(i)) {
                return false;
            }
        }
        return true;
    }

    /** Returns an entry's key, which stays valid when the table changes. */
    Bytes key(int ref) {
        long header = header(ref);
        if (has(header, HEAP_KEY)) {
            return (Bytes) heapObjects.get(intAt(ref, EntryHeader.BYTES));
        }
        byte[] key = new byte[EntryHeader.keyBytes(header)];
        slabs.buffer(ref).get(Slabs.offset(ref) + EntryHeader.BYTES, key);
        return Bytes.of(key);
    }

    /** Returns an entry's key without allocating. It may point {@code view} into {@code copy}. */
    Bytes viewKey(int ref, byte[] copy, Bytes view) {
        long header = header(ref);
        if (has(header, HEAP_KEY)) {
            return key(ref);
        }
        slabs.buffer(ref)
                .get(Slabs.offset(ref) + EntryHeader.BYTES, copy, 0, EntryHeader.keyBytes(header));
        return view.point(copy, 0, EntryHeader.keyBytes(header));
    }

    /**
     * Marks every entry unsaved, in constant time. All must be marked saved before the next call.
     */
    void markAllUnsaved(Snapshot.Part part) {
        snapshotPart = part;
        mark ^= EntryHeader.SNAPSHOT_MARK;
    }

    /** Marks an entry saved, and tells whether it was unsaved. */
    boolean markSaved(int ref) {
        long header = header(ref);
        boolean unsaved = (header & EntryHeader.SNAPSHOT_MARK) != mark;
        if (unsaved) {
            slabs.buffer(ref).putLong(Slabs.offset(ref), header ^ EntryHeader.SNAPSHOT_MARK);
        }
        return unsaved;
    }

    boolean hasLargeValues() {
        return heapObjects.hasLarge();
    }

    /** Tells whether the value is a string in the entry itself. */
    boolean holdsString(int ref) {
        return !has(header(ref), HEAP_VALUE | INLINE_VALUE);
    }

    /** Returns an inline collection's type and encoding, or null for any other value. */
    InlineValueKinds.@Nullable Kind inlineKind(int ref) {
        long header = header(ref);
        return has(header, INLINE_VALUE)
                ? inlineKinds.kind(intAt(ref, EntryHeader.valueOffset(header)))
                : null;
    }

    /** Returns the heap value, or a copy of an inline collection, or null for a short string. */
    @Nullable Value value(int ref) {
        long header = header(ref);
        return has(header, INLINE_VALUE) ? copyInline(ref, header) : heapValue(ref);
    }

    private Value copyInline(int ref, long header) {
        int start = EntryHeader.valueOffset(header);
        byte[] bytes = new byte[EntryHeader.valueBytes(header) - InlineValueKinds.LABEL_BYTES];
        slabs.buffer(ref).get(Slabs.offset(ref) + start + InlineValueKinds.LABEL_BYTES, bytes);
        return inlineKinds.create(intAt(ref, start), bytes);
    }

    /** Returns the value if it is a heap object, or null if it is stored in the entry itself. */
    @Nullable Value heapValue(int ref) {
        long header = header(ref);
        return has(header, HEAP_VALUE)
                ? (Value) heapObjects.get(intAt(ref, EntryHeader.valueOffset(header)))
                : null;
    }

    /** Copies the string that is in the entry itself, and returns its length. */
    int copyString(int ref, byte[] into) {
        long header = header(ref);
        int length = EntryHeader.valueBytes(header);
        slabs.buffer(ref).get(Slabs.offset(ref) + EntryHeader.valueOffset(header), into, 0, length);
        return length;
    }

    /** Writes the string that is in the entry itself as a bulk reply. */
    void writeString(int ref, RespWriter reply) {
        long header = header(ref);
        int start = Slabs.offset(ref) + EntryHeader.valueOffset(header);
        reply.bulk(slabs.buffer(ref), start, EntryHeader.valueBytes(header));
    }

    long expireAt(int ref) {
        return has(header(ref), EXPIRES) ? slabs.buffer(ref).getLong(expiryOffset(ref)) : NEVER;
    }

    int lruLfu(int ref) {
        return EntryHeader.lruLfu(header(ref));
    }

    void setLruLfu(int ref, int lruLfu) {
        long header = header(ref);
        if (EntryHeader.lruLfu(header) != lruLfu) {
            slabs.buffer(ref).putLong(Slabs.offset(ref), EntryHeader.withLruLfu(header, lruLfu));
        }
    }

    /** Stores a string in a key's entry, or in a new one if {@code ref} is {@link #NONE}. */
    int putString(int ref, Bytes key, Bytes string, long expireAt) {
        if (string.length() > EntryHeader.MAX_STRING_BYTES) {
            return putLongString(ref, key, string, expireAt);
        }
        long header = EntryHeader.withString(headerToRefill(ref, key), string.length());
        int entry = refill(ref, key, header, expireAt);
        putAt(entry, EntryHeader.valueOffset(header), string);
        return entry;
    }

    private int putLongString(int ref, Bytes key, Bytes string, long expireAt) {
        boolean sameShape = ref != NONE && has(header(ref), EXPIRES) == (expireAt != NEVER);
        return sameShape && heapValue(ref) instanceof StringValue old && old.tryReplace(string)
                ? setExpireAt(ref, key, expireAt)
                : putValue(ref, key, new StringValue(string), expireAt);
    }

    /** Stores a heap value in a key's entry, or in a new one if {@code ref} is {@link #NONE}. */
    int putValue(int ref, Bytes key, Value value, long expireAt) {
        heapObjects.reserve(2); // A long key takes a handle too.
        long header = EntryHeader.withHeapValue(headerToRefill(ref, key));
        int entry = refill(ref, key, header, expireAt);
        putIntAt(
                entry,
                EntryHeader.valueOffset(header),
                heapObjects.add(value, value.memoryBytes()));
        return entry;
    }

    /**
     * Adds a new key whose value is not about to be edited, and so is stored inline if it can be.
     */
    int addValue(Bytes key, Value value, long expireAt) {
        InlineValue inline = inlineIfAffordable(value, 0);
        if (inline == null) {
            return putValue(NONE, key, value, expireAt);
        }
        int label = inlineKinds.labelFor(value, inline);
        long header =
                EntryHeader.withInlineValue(headerToRefill(NONE, key), inline.bytes().length());
        return putInline(refill(NONE, key, header, expireAt), label, inline);
    }

    /** Turns an inline collection into a heap object. The entry does not move. */
    void materialize(int ref) {
        long header = header(ref);
        heapObjects.reserve(1);
        // Counted as 0 bytes until it changes, since the entry keeps the space that it had.
        putIntAt(ref, EntryHeader.valueOffset(header), heapObjects.add(copyInline(ref, header), 0));
        setHeader(ref, EntryHeader.materialized(header));
    }

    /** Moves the small collections of the keys with this hash back into their entries. */
    void inline(int hash) {
        int ref;
        for (int nth = 0; (ref = index.candidate(hash, nth)) != NONE; nth++) {
            Value value = heapValue(ref);
            if (value != null) {
                inline(ref, hash, value);
            }
        }
    }

    private void inline(int ref, int hash, Value value) {
        long header = header(ref);
        int start = EntryHeader.valueOffset(header);
        InlineValue inline = inlineIfAffordable(value, EntryHeader.valueBytes(header));
        if (inline == null) {
            // It may have outgrown the room that its entry kept.
            long heapHeader = EntryHeader.withHeapValue(header);
            recount(
                    reshape(ref, hash, heapHeader, EntryHeader.valueEnd(heapHeader), expireAt(ref)),
                    value);
            return;
        }
        int handle = intAt(ref, start);
        int label = inlineKinds.labelFor(value, inline);
        long inlineHeader = EntryHeader.withInlineValue(header, inline.bytes().length());
        putInline(reshape(ref, hash, inlineHeader, start, expireAt(ref)), label, inline);
        heapObjects.remove(handle);
    }

    /**
     * Returns a value's inline form, or null if it has none or that needs native memory beyond the
     * budget. A collection can stay on the heap, which leaves the budget's margin for data that
     * cannot.
     */
    private @Nullable InlineValue inlineIfAffordable(Value value, int heldBytes) {
        InlineValue inline = InlineValue.of(value);
        boolean grows =
                inline != null
                        && InlineValueKinds.LABEL_BYTES + inline.bytes().length() > heldBytes;
        return grows && budget.isExhausted() ? null : inline;
    }

    private int putInline(int ref, int label, InlineValue inline) {
        int start = EntryHeader.valueOffset(header(ref));
        putIntAt(ref, start, label);
        putAt(ref, start + InlineValueKinds.LABEL_BYTES, inline.bytes());
        return ref;
    }

    int setExpireAt(int ref, Bytes key, long expireAt) {
        return reshape(
                ref, key.hash(hasher), header(ref), EntryHeader.valueEnd(header(ref)), expireAt);
    }

    /** Records an expire time that a replica's own client set, or for {@link #NEVER} forgets it. */
    void setLocalExpireAt(Bytes key, long expireAt) {
        ReplicaLocalExpires local = localExpires;
        if (expireAt != NEVER) {
            local = local == null ? new ReplicaLocalExpires() : local;
            local.put(key, expireAt);
        } else if (local != null) {
            local.remove(key);
        }
        localExpires = local == null || local.isEmpty() ? null : local;
    }

    /** Updates the memory count of an entry's heap value, after an edit. */
    void recount(int ref, Value value) {
        heapObjects.count(intAt(ref, EntryHeader.valueOffset(header(ref))), value.memoryBytes());
    }

    void remove(int ref, Bytes key) {
        long header = header(ref);
        index.remove(key.hash(hasher), ref);
        if (has(header, EXPIRES)) {
            removeFromExpires(expiresPosition(ref), ref);
        }
        if (has(header, HEAP_KEY)) {
            heapObjects.remove(intAt(ref, EntryHeader.BYTES));
        }
        if (has(header, HEAP_VALUE)) {
            heapObjects.remove(intAt(ref, EntryHeader.valueOffset(header)));
        }
        slabs.free(ref);
    }

    private long headerToRefill(int ref, Bytes key) {
        return ref == NONE ? EntryHeader.forKey(key.length()) | mark : header(ref);
    }

    /** Adds or resizes a key's entry for a new value, which the caller then writes. */
    private int refill(int ref, Bytes key, long header, long expireAt) {
        if (ref == NONE) {
            return add(key, EntryHeader.withExpiry(header, expireAt != NEVER), expireAt);
        }
        int valueOffset = EntryHeader.valueOffset(header);
        boolean hadHandle = has(header(ref), HEAP_VALUE);
        int oldHandle = hadHandle ? intAt(ref, valueOffset) : 0;
        int entry = reshape(ref, key.hash(hasher), header, valueOffset, expireAt);
        if (hadHandle) {
            heapObjects.remove(oldHandle);
        }
        return entry;
    }

    private int add(Bytes key, long header, long expireAt) {
        Bytes longKey = null;
        if (has(header, HEAP_KEY)) {
            longKey = key.copy();
            heapObjects.reserve(1);
        }
        if (has(header, EXPIRES)) {
            expires.reserve();
        }
        int ref = slabs.allocate(EntryHeader.entryBytes(header));
        try {
            index.add(key.hash(hasher), ref);
        } catch (OutOfMemoryError e) {
            slabs.free(ref);
            throw e;
        }
        setHeader(ref, header);
        if (longKey == null) {
            putAt(ref, EntryHeader.BYTES, key);
        } else {
            putIntAt(ref, EntryHeader.BYTES, heapObjects.add(longKey, longKey.length()));
        }
        if (has(header, EXPIRES)) {
            setExpiry(ref, expireAt, expires.add(ref, expireAt));
        }
        return ref;
    }

    /**
     * Changes an entry's header and expire time, keeping its first {@code keptBytes}. It moves the
     * entry only if the block's size no longer suits.
     */
    private int reshape(int ref, int hash, long newHeader, int keptBytes, long expireAt) {
        boolean hasTtl = expireAt != NEVER;
        long header = EntryHeader.withExpiry(newHeader, hasTtl);
        int position = has(header(ref), EXPIRES) ? expiresPosition(ref) : Expires.NONE;
        if (hasTtl && position == Expires.NONE) {
            expires.reserve();
        }
        int bytes = EntryHeader.entryBytes(header);
        int entry = slabs.suits(ref, bytes) ? ref : relocate(ref, hash, bytes, keptBytes);
        setHeader(entry, header);
        if (!hasTtl) {
            if (position != Expires.NONE) {
                removeFromExpires(position, ref);
            }
        } else if (position == Expires.NONE) {
            setExpiry(entry, expireAt, expires.add(entry, expireAt));
        } else {
            expires.set(position, entry, expireAt);
            setExpiry(entry, expireAt, position);
        }
        return entry;
    }

    private int relocate(int ref, int hash, int bytes, int keptBytes) {
        int entry = slabs.allocate(bytes);
        int from = Slabs.offset(ref) + EntryHeader.BYTES;
        int to = Slabs.offset(entry) + EntryHeader.BYTES;
        slabs.buffer(entry).put(to, slabs.buffer(ref), from, keptBytes - EntryHeader.BYTES);
        index.replace(hash, ref, entry);
        slabs.free(ref);
        return entry;
    }

    private void removeFromExpires(int position, int ref) {
        int moved = expires.remove(position);
        if (moved != ref) {
            slabs.buffer(moved).putInt(expiryOffset(moved) + Long.BYTES, position);
        }
    }

    /**
     * Moves up to {@code maxEntries} out of sparse slabs, and tells whether more may be waiting.
     */
    boolean compact(int maxEntries) {
        return slabs.compact(maxEntries, this::moved);
    }

    private void moved(int fromRef, int toRef) {
        try {
            index.replace(key(toRef).hash(hasher), fromRef, toRef);
        } catch (OutOfMemoryError e) {
            slabs.free(toRef);
            throw e;
        }
        if (has(header(toRef), EXPIRES)) {
            expires.set(expiresPosition(toRef), toRef, expireAt(toRef));
        }
    }

    long memoryBytes() {
        return slabs.liveBytes() + heapBytes();
    }

    long heapBytes() {
        return heapObjects.memoryBytes() + index.memoryBytes() + expires.memoryBytes();
    }

    long memoryBytes(int ref) {
        Value value = heapValue(ref);
        long keyBytes = has(header(ref), HEAP_KEY) ? key(ref).length() : 0;
        int keptRoom = EntryHeader.valueBytes(header(ref)) - EntryHeader.HANDLE_BYTES;
        long valueBytes = value == null ? 0 : value.memoryBytes() - keptRoom;
        return keyBytes + valueBytes + slabs.blockBytes(ref) + Long.BYTES;
    }

    @Override
    public void close() {
        slabs.close();
    }

    private long header(int ref) {
        return slabs.buffer(ref).getLong(Slabs.offset(ref));
    }

    private void setHeader(int ref, long header) {
        long merged =
                (header & ~EntryHeader.ALLOCATOR_MASK) | (header(ref) & EntryHeader.ALLOCATOR_MASK);
        slabs.buffer(ref).putLong(Slabs.offset(ref), merged);
    }

    private int intAt(int ref, int offset) {
        return slabs.buffer(ref).getInt(Slabs.offset(ref) + offset);
    }

    private void putIntAt(int ref, int offset, int value) {
        slabs.buffer(ref).putInt(Slabs.offset(ref) + offset, value);
    }

    private void putAt(int ref, int offset, Bytes bytes) {
        int start = Slabs.offset(ref) + offset;
        slabs.buffer(ref).put(start, bytes.array(), bytes.offset(), bytes.length());
    }

    private int expiryOffset(int ref) {
        return Slabs.offset(ref) + slabs.blockBytes(ref) - EntryHeader.EXPIRY_BYTES;
    }

    private int expiresPosition(int ref) {
        return slabs.buffer(ref).getInt(expiryOffset(ref) + Long.BYTES);
    }

    private void setExpiry(int ref, long expireAt, int position) {
        slabs.buffer(ref).putLong(expiryOffset(ref), expireAt);
        slabs.buffer(ref).putInt(expiryOffset(ref) + Long.BYTES, position);
    }
}
