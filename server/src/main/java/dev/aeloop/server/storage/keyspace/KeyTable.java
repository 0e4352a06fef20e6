package dev.aeloop.server.storage.keyspace;

import static dev.aeloop.server.storage.keyspace.Header.BOXED_KEY;
import static dev.aeloop.server.storage.keyspace.Header.BOXED_VALUE;
import static dev.aeloop.server.storage.keyspace.Header.EXPIRES;
import static dev.aeloop.server.storage.keyspace.Header.FLAT_VALUE;
import static dev.aeloop.server.storage.keyspace.Header.has;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.resp.ReplyWriter;
import dev.aeloop.server.storage.index.HashIndex;
import dev.aeloop.server.storage.slab.Budget;
import dev.aeloop.server.storage.slab.Slabs;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One database's entries, each a block laid out as {@link Header} says and known by its ref. It
 * stores what it is told: the rules of expiry, and telling others, are the {@link Database}'s.
 *
 * <p>A change may move an entry, and returns its new ref. Each takes the memory that it needs
 * first, so one that runs out leaves the table as it was.
 */
final class KeyTable implements AutoCloseable {
    static final int NONE = HashIndex.NONE;
    static final long NEVER = -1;

    final HashIndex index = new HashIndex();
    final Deadlines deadlines = new Deadlines();
    final Slabs slabs;
    private final Boxes boxes = new Boxes();
    private final FlatKinds flatKinds = new FlatKinds();
    private final SipHash hasher;
    private final Budget budget;

    /** The snapshot that may be owed some entries. */
    Snapshot.@Nullable Part creditor;

    /** Is null unless this is a writable replica with such keys. */
    @Nullable LocalDeadlines localDeadlines;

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
        int start = Slabs.offset(ref) + Header.BYTES;
        if (has(header, BOXED_KEY)) {
            return key.equals(boxes.get(block.getInt(start)));
        }
        int length = key.length();
        if (Header.keyBytes(header) != length) {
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
        if (has(header, BOXED_KEY)) {
            return (Bytes) boxes.get(intAt(ref, Header.BYTES));
        }
        byte[] key = new byte[Header.keyBytes(header)];
        slabs.buffer(ref).get(Slabs.offset(ref) + Header.BYTES, key);
        return Bytes.of(key);
    }

    /** Is {@link #key} with no allocation: it may point {@code view} into {@code copy}. */
    Bytes showKey(int ref, byte[] copy, Bytes view) {
        long header = header(ref);
        if (has(header, BOXED_KEY)) {
            return key(ref);
        }
        slabs.buffer(ref).get(Slabs.offset(ref) + Header.BYTES, copy, 0, Header.keyBytes(header));
        return view.point(copy, 0, Header.keyBytes(header));
    }

    /** Makes every present entry owed. Each has to be settled before this is called again. */
    void oweAll(Snapshot.Part part) {
        creditor = part;
        mark ^= Header.MARK;
    }

    /** Tells whether an entry was owed, which it then no longer is. */
    boolean settle(int ref) {
        long header = header(ref);
        boolean owed = (header & Header.MARK) != mark;
        if (owed) {
            slabs.buffer(ref).putLong(Slabs.offset(ref), header ^ Header.MARK);
        }
        return owed;
    }

    boolean hasLargeValues() {
        return boxes.hasLarge();
    }

    /** Tells whether the value is a string in the entry itself. */
    boolean holdsString(int ref) {
        return !has(header(ref), BOXED_VALUE | FLAT_VALUE);
    }

    /** Returns null unless the value is a flat collection. */
    FlatKinds.@Nullable Kind flatKind(int ref) {
        long header = header(ref);
        return has(header, FLAT_VALUE)
                ? flatKinds.kind(intAt(ref, Header.valueOffset(header)))
                : null;
    }

    /** Is {@link #boxedValue}, but gives a copy of a flat collection. */
    @Nullable Value value(int ref) {
        long header = header(ref);
        return has(header, FLAT_VALUE) ? copyFlat(ref, header) : boxedValue(ref);
    }

    private Value copyFlat(int ref, long header) {
        int start = Header.valueOffset(header);
        byte[] bytes = new byte[Header.valueBytes(header) - FlatKinds.LABEL_BYTES];
        slabs.buffer(ref).get(Slabs.offset(ref) + start + FlatKinds.LABEL_BYTES, bytes);
        return flatKinds.make(intAt(ref, start), bytes);
    }

    /** Returns null if the value is in the entry itself. */
    @Nullable Value boxedValue(int ref) {
        long header = header(ref);
        return has(header, BOXED_VALUE)
                ? (Value) boxes.get(intAt(ref, Header.valueOffset(header)))
                : null;
    }

    /** Copies the string that is in the entry itself, and returns its length. */
    int copyString(int ref, byte[] into) {
        long header = header(ref);
        int length = Header.valueBytes(header);
        slabs.buffer(ref).get(Slabs.offset(ref) + Header.valueOffset(header), into, 0, length);
        return length;
    }

    /** Is {@link #copyString} to a reply. */
    void writeString(int ref, ReplyWriter reply) {
        long header = header(ref);
        int start = Slabs.offset(ref) + Header.valueOffset(header);
        reply.bulk(slabs.buffer(ref), start, Header.valueBytes(header));
    }

    long deadline(int ref) {
        return has(header(ref), EXPIRES) ? slabs.buffer(ref).getLong(expiryOffset(ref)) : NEVER;
    }

    int lastUse(int ref) {
        return Header.use(header(ref));
    }

    void setLastUse(int ref, int use) {
        long header = header(ref);
        if (Header.use(header) != use) {
            slabs.buffer(ref).putLong(Slabs.offset(ref), Header.withUse(header, use));
        }
    }

    /** Stores a string in a key's entry, or in a new one if {@code ref} is {@link #NONE}. */
    int putString(int ref, Bytes key, Bytes string, long deadline) {
        if (string.length() > Header.MAX_STRING_BYTES) {
            return putLongString(ref, key, string, deadline);
        }
        long header = Header.withString(headerToRefill(ref, key), string.length());
        int entry = refill(ref, key, header, deadline);
        putAt(entry, Header.valueOffset(header), string);
        return entry;
    }

    private int putLongString(int ref, Bytes key, Bytes string, long deadline) {
        boolean sameShape = ref != NONE && has(header(ref), EXPIRES) == (deadline != NEVER);
        return sameShape && boxedValue(ref) instanceof StringValue old && old.tryReplace(string)
                ? setDeadline(ref, key, deadline)
                : putValue(ref, key, new StringValue(string), deadline);
    }

    /** Is {@link #putString} for an object. */
    int putValue(int ref, Bytes key, Value value, long deadline) {
        boxes.reserve(2); // A long key takes a box too.
        long header = Header.withBoxedValue(headerToRefill(ref, key));
        int entry = refill(ref, key, header, deadline);
        putIntAt(entry, Header.valueOffset(header), boxes.add(value, value.memoryBytes()));
        return entry;
    }

    /** Is {@link #putValue} for a new key, whose collection is not going to be edited now. */
    int addValue(Bytes key, Value value, long deadline) {
        Flat flat = flatIfAffordable(value, 0);
        if (flat == null) {
            return putValue(NONE, key, value, deadline);
        }
        int label = flatKinds.labelFor(value, flat);
        long header = Header.withFlatValue(headerToRefill(NONE, key), flat.bytes().length());
        return putFlat(refill(NONE, key, header, deadline), label, flat);
    }

    /** Makes a flat collection an object. The entry does not move. */
    void open(int ref) {
        long header = header(ref);
        boxes.reserve(1);
        // Until it changes, the room that it keeps in the entry counts for it.
        putIntAt(ref, Header.valueOffset(header), boxes.add(copyFlat(ref, header), 0));
        setHeader(ref, Header.opened(header));
    }

    /** Takes the small collections of keys with this hash into their entries. */
    void flatten(int hash) {
        int ref;
        for (int nth = 0; (ref = index.candidate(hash, nth)) != NONE; nth++) {
            Value value = boxedValue(ref);
            if (value != null) {
                flatten(ref, hash, value);
            }
        }
    }

    private void flatten(int ref, int hash, Value value) {
        long header = header(ref);
        int start = Header.valueOffset(header);
        Flat flat = flatIfAffordable(value, Header.valueBytes(header));
        if (flat == null) {
            // It may have outgrown the room that its entry kept.
            long boxed = Header.withBoxedValue(header);
            recount(reshape(ref, hash, boxed, Header.valueEnd(boxed), deadline(ref)), value);
            return;
        }
        int box = intAt(ref, start);
        int label = flatKinds.labelFor(value, flat);
        long flattened = Header.withFlatValue(header, flat.bytes().length());
        putFlat(reshape(ref, hash, flattened, start, deadline(ref)), label, flat);
        boxes.remove(box);
    }

    /** A collection can live on the heap, so the budget's margin is left for what cannot. */
    private @Nullable Flat flatIfAffordable(Value value, int heldBytes) {
        Flat flat = Flat.of(value);
        boolean grows = flat != null && FlatKinds.LABEL_BYTES + flat.bytes().length() > heldBytes;
        return grows && budget.isExhausted() ? null : flat;
    }

    private int putFlat(int ref, int label, Flat flat) {
        int start = Header.valueOffset(header(ref));
        putIntAt(ref, start, label);
        putAt(ref, start + FlatKinds.LABEL_BYTES, flat.bytes());
        return ref;
    }

    int setDeadline(int ref, Bytes key, long deadline) {
        return reshape(ref, key.hash(hasher), header(ref), Header.valueEnd(header(ref)), deadline);
    }

    /** Counts the memory of an entry's boxed value again, after an edit. */
    void recount(int ref, Value value) {
        boxes.count(intAt(ref, Header.valueOffset(header(ref))), value.memoryBytes());
    }

    void remove(int ref, Bytes key) {
        long header = header(ref);
        index.remove(key.hash(hasher), ref);
        if (has(header, EXPIRES)) {
            removeDeadline(deadlinePosition(ref), ref);
        }
        if (has(header, BOXED_KEY)) {
            boxes.remove(intAt(ref, Header.BYTES));
        }
        if (has(header, BOXED_VALUE)) {
            boxes.remove(intAt(ref, Header.valueOffset(header)));
        }
        slabs.free(ref);
    }

    private long headerToRefill(int ref, Bytes key) {
        return ref == NONE ? Header.forKey(key.length()) | mark : header(ref);
    }

    /** Returns the key's entry with this header and deadline, and with no value yet. */
    private int refill(int ref, Bytes key, long header, long deadline) {
        if (ref == NONE) {
            return add(key, Header.withExpiry(header, deadline != NEVER), deadline);
        }
        int valueOffset = Header.valueOffset(header);
        boolean hadBox = has(header(ref), BOXED_VALUE);
        int oldBox = hadBox ? intAt(ref, valueOffset) : 0;
        int entry = reshape(ref, key.hash(hasher), header, valueOffset, deadline);
        if (hadBox) {
            boxes.remove(oldBox);
        }
        return entry;
    }

    private int add(Bytes key, long header, long deadline) {
        Bytes longKey = null;
        if (has(header, BOXED_KEY)) {
            longKey = key.copy();
            boxes.reserve(1);
        }
        if (has(header, EXPIRES)) {
            deadlines.reserve();
        }
        int ref = slabs.allocate(Header.entryBytes(header));
        try {
            index.add(key.hash(hasher), ref);
        } catch (OutOfMemoryError e) {
            slabs.free(ref);
            throw e;
        }
        setHeader(ref, header);
        if (longKey == null) {
            putAt(ref, Header.BYTES, key);
        } else {
            putIntAt(ref, Header.BYTES, boxes.add(longKey, longKey.length()));
        }
        if (has(header, EXPIRES)) {
            setExpiry(ref, deadline, deadlines.add(ref, deadline));
        }
        return ref;
    }

    /**
     * Gives an entry another header and deadline, in place if it can, and keeps its first bytes.
     */
    private int reshape(int ref, int hash, long newHeader, int keptBytes, long deadline) {
        boolean expires = deadline != NEVER;
        long header = Header.withExpiry(newHeader, expires);
        int position = has(header(ref), EXPIRES) ? deadlinePosition(ref) : Deadlines.NONE;
        if (expires && position == Deadlines.NONE) {
            deadlines.reserve();
        }
        int bytes = Header.entryBytes(header);
        int entry = slabs.suits(ref, bytes) ? ref : relocate(ref, hash, bytes, keptBytes);
        setHeader(entry, header);
        if (!expires) {
            if (position != Deadlines.NONE) {
                removeDeadline(position, ref);
            }
        } else if (position == Deadlines.NONE) {
            setExpiry(entry, deadline, deadlines.add(entry, deadline));
        } else {
            deadlines.set(position, entry, deadline);
            setExpiry(entry, deadline, position);
        }
        return entry;
    }

    private int relocate(int ref, int hash, int bytes, int keptBytes) {
        int entry = slabs.allocate(bytes);
        int from = Slabs.offset(ref) + Header.BYTES;
        int to = Slabs.offset(entry) + Header.BYTES;
        slabs.buffer(entry).put(to, slabs.buffer(ref), from, keptBytes - Header.BYTES);
        index.replace(hash, ref, entry);
        slabs.free(ref);
        return entry;
    }

    private void removeDeadline(int position, int ref) {
        int moved = deadlines.remove(position);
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
            deadlines.set(deadlinePosition(toRef), toRef, deadline(toRef));
        }
    }

    long memoryBytes() {
        return slabs.liveBytes() + heapBytes();
    }

    long heapBytes() {
        return boxes.memoryBytes() + index.memoryBytes() + deadlines.memoryBytes();
    }

    long memoryBytes(int ref) {
        Value value = boxedValue(ref);
        long keyBytes = has(header(ref), BOXED_KEY) ? key(ref).length() : 0;
        int keptRoom = Header.valueBytes(header(ref)) - Header.BOX_BYTES;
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
        long merged = (header & ~Header.ALLOCATOR_MASK) | (header(ref) & Header.ALLOCATOR_MASK);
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
        return Slabs.offset(ref) + slabs.blockBytes(ref) - Header.EXPIRY_BYTES;
    }

    private int deadlinePosition(int ref) {
        return slabs.buffer(ref).getInt(expiryOffset(ref) + Long.BYTES);
    }

    private void setExpiry(int ref, long deadline, int position) {
        slabs.buffer(ref).putLong(expiryOffset(ref), deadline);
        slabs.buffer(ref).putInt(expiryOffset(ref) + Long.BYTES, position);
    }
}
