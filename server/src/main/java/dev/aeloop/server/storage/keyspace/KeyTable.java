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
 * One database's entries, each a block laid out as {@link EntryHeader} says and known by its ref.
 * It stores what it is told: the rules of expiry, and telling others, are the {@link Database}'s.
 *
 * <p>A change may move an entry, and returns its new ref. Each takes the memory that it needs
 * first, so one that runs out leaves the table as it was.
 */
final class KeyTable implements AutoCloseable {
    static final int NONE = HashIndex.NONE;
    static final long NEVER = -1;

    final HashIndex index = new HashIndex();
    final Expires expires = new Expires();
    final Slabs slabs;
    private final HeapObjects heapObjects = new HeapObjects();
    private final InlineKinds inlineKinds = new InlineKinds();
    private final SipHash hasher;
    private final Budget budget;

    /** The snapshot that may be owed some entries. */
    Snapshot.@Nullable Part snapshotPart;

    /** Is null unless this is a writable replica with such keys. */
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

    /** Returns a key that stays valid. */
    Bytes key(int ref) {
        long header = header(ref);
        if (has(header, HEAP_KEY)) {
            return (Bytes) heapObjects.get(intAt(ref, EntryHeader.BYTES));
        }
        byte[] key = new byte[EntryHeader.keyBytes(header)];
        slabs.buffer(ref).get(Slabs.offset(ref) + EntryHeader.BYTES, key);
        return Bytes.of(key);
    }

    /** Is {@link #key} with no allocation: it may point {@code view} into {@code copy}. */
    Bytes viewKey(int ref, byte[] copy, Bytes view) {
        long header = header(ref);
        if (has(header, HEAP_KEY)) {
            return key(ref);
        }
        slabs.buffer(ref)
                .get(Slabs.offset(ref) + EntryHeader.BYTES, copy, 0, EntryHeader.keyBytes(header));
        return view.point(copy, 0, EntryHeader.keyBytes(header));
    }

    /** Makes every present entry owed. Each has to be settled before this is called again. */
    void markAllUnsaved(Snapshot.Part part) {
        snapshotPart = part;
        mark ^= EntryHeader.SNAPSHOT_MARK;
    }

    /** Tells whether an entry was owed, which it then no longer is. */
    boolean markSaved(int ref) {
        long header = header(ref);
        boolean owed = (header & EntryHeader.SNAPSHOT_MARK) != mark;
        if (owed) {
            slabs.buffer(ref).putLong(Slabs.offset(ref), header ^ EntryHeader.SNAPSHOT_MARK);
        }
        return owed;
    }

    boolean hasLargeValues() {
        return heapObjects.hasLarge();
    }

    /** Tells whether the value is a string in the entry itself. */
    boolean holdsString(int ref) {
        return !has(header(ref), HEAP_VALUE | INLINE_VALUE);
    }

    /** Returns null unless the value is a flat collection. */
    InlineKinds.@Nullable Kind inlineKind(int ref) {
        long header = header(ref);
        return has(header, INLINE_VALUE)
                ? inlineKinds.kind(intAt(ref, EntryHeader.valueOffset(header)))
                : null;
    }

    /** Is {@link #heapValue}, but gives a copy of a flat collection. */
    @Nullable Value value(int ref) {
        long header = header(ref);
        return has(header, INLINE_VALUE) ? copyInline(ref, header) : heapValue(ref);
    }

    private Value copyInline(int ref, long header) {
        int start = EntryHeader.valueOffset(header);
        byte[] bytes = new byte[EntryHeader.valueBytes(header) - InlineKinds.LABEL_BYTES];
        slabs.buffer(ref).get(Slabs.offset(ref) + start + InlineKinds.LABEL_BYTES, bytes);
        return inlineKinds.create(intAt(ref, start), bytes);
    }

    /** Returns null if the value is in the entry itself. */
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

    /** Is {@link #copyString} to a reply. */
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

    void setLruLfu(int ref, int use) {
        long header = header(ref);
        if (EntryHeader.lruLfu(header) != use) {
            slabs.buffer(ref).putLong(Slabs.offset(ref), EntryHeader.withLruLfu(header, use));
        }
    }

    /** Stores a string in a key's entry, or in a new one if {@code ref} is {@link #NONE}. */
    int putString(int ref, Bytes key, Bytes string, long deadline) {
        if (string.length() > EntryHeader.MAX_STRING_BYTES) {
            return putLongString(ref, key, string, deadline);
        }
        long header = EntryHeader.withString(headerToRefill(ref, key), string.length());
        int entry = refill(ref, key, header, deadline);
        putAt(entry, EntryHeader.valueOffset(header), string);
        return entry;
    }

    private int putLongString(int ref, Bytes key, Bytes string, long deadline) {
        boolean sameShape = ref != NONE && has(header(ref), EXPIRES) == (deadline != NEVER);
        return sameShape && heapValue(ref) instanceof StringValue old && old.tryReplace(string)
                ? setExpireAt(ref, key, deadline)
                : putValue(ref, key, new StringValue(string), deadline);
    }

    /** Is {@link #putString} for an object. */
    int putValue(int ref, Bytes key, Value value, long deadline) {
        heapObjects.reserve(2); // A long key takes a box too.
        long header = EntryHeader.withHeapValue(headerToRefill(ref, key));
        int entry = refill(ref, key, header, deadline);
        putIntAt(
                entry,
                EntryHeader.valueOffset(header),
                heapObjects.add(value, value.memoryBytes()));
        return entry;
    }

    /** Is {@link #putValue} for a new key, whose collection is not going to be edited now. */
    int addValue(Bytes key, Value value, long deadline) {
        InlineValue flat = inlineIfAffordable(value, 0);
        if (flat == null) {
            return putValue(NONE, key, value, deadline);
        }
        int label = inlineKinds.labelFor(value, flat);
        long header = EntryHeader.withInlineValue(headerToRefill(NONE, key), flat.bytes().length());
        return putInline(refill(NONE, key, header, deadline), label, flat);
    }

    /** Makes a flat collection an object. The entry does not move. */
    void materialize(int ref) {
        long header = header(ref);
        heapObjects.reserve(1);
        // Until it changes, the room that it keeps in the entry counts for it.
        putIntAt(ref, EntryHeader.valueOffset(header), heapObjects.add(copyInline(ref, header), 0));
        setHeader(ref, EntryHeader.materialized(header));
    }

    /** Takes the small collections of keys with this hash into their entries. */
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
        InlineValue flat = inlineIfAffordable(value, EntryHeader.valueBytes(header));
        if (flat == null) {
            // It may have outgrown the room that its entry kept.
            long boxed = EntryHeader.withHeapValue(header);
            recount(reshape(ref, hash, boxed, EntryHeader.valueEnd(boxed), expireAt(ref)), value);
            return;
        }
        int box = intAt(ref, start);
        int label = inlineKinds.labelFor(value, flat);
        long flattened = EntryHeader.withInlineValue(header, flat.bytes().length());
        putInline(reshape(ref, hash, flattened, start, expireAt(ref)), label, flat);
        heapObjects.remove(box);
    }

    /** A collection can live on the heap, so the budget's margin is left for what cannot. */
    private @Nullable InlineValue inlineIfAffordable(Value value, int heldBytes) {
        InlineValue flat = InlineValue.of(value);
        boolean grows = flat != null && InlineKinds.LABEL_BYTES + flat.bytes().length() > heldBytes;
        return grows && budget.isExhausted() ? null : flat;
    }

    private int putInline(int ref, int label, InlineValue flat) {
        int start = EntryHeader.valueOffset(header(ref));
        putIntAt(ref, start, label);
        putAt(ref, start + InlineKinds.LABEL_BYTES, flat.bytes());
        return ref;
    }

    int setExpireAt(int ref, Bytes key, long deadline) {
        return reshape(
                ref, key.hash(hasher), header(ref), EntryHeader.valueEnd(header(ref)), deadline);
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

    /** Counts the memory of an entry's boxed value again, after an edit. */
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

    /** Returns the key's entry with this header and deadline, and with no value yet. */
    private int refill(int ref, Bytes key, long header, long deadline) {
        if (ref == NONE) {
            return add(key, EntryHeader.withExpiry(header, deadline != NEVER), deadline);
        }
        int valueOffset = EntryHeader.valueOffset(header);
        boolean hadBox = has(header(ref), HEAP_VALUE);
        int oldBox = hadBox ? intAt(ref, valueOffset) : 0;
        int entry = reshape(ref, key.hash(hasher), header, valueOffset, deadline);
        if (hadBox) {
            heapObjects.remove(oldBox);
        }
        return entry;
    }

    private int add(Bytes key, long header, long deadline) {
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
            setExpiry(ref, deadline, expires.add(ref, deadline));
        }
        return ref;
    }

    /**
     * Gives an entry another header and deadline, in place if it can, and keeps its first bytes.
     */
    private int reshape(int ref, int hash, long newHeader, int keptBytes, long deadline) {
        boolean hasTtl = deadline != NEVER;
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
            setExpiry(entry, deadline, expires.add(entry, deadline));
        } else {
            expires.set(position, entry, deadline);
            setExpiry(entry, deadline, position);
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

    /** Moves up to so many entries out of sparse slabs, and tells whether more may be waiting. */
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

    private void setExpiry(int ref, long deadline, int position) {
        slabs.buffer(ref).putLong(expiryOffset(ref), deadline);
        slabs.buffer(ref).putInt(expiryOffset(ref) + Long.BYTES, position);
    }
}
