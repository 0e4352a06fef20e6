package dev.aeloop.server.types.hashes;

import static dev.aeloop.server.storage.index.Members.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.keyspace.InlineValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.ValueFingerprint;
import dev.aeloop.server.storage.members.PackedMap;
import dev.aeloop.server.storage.packed.PackedStrings;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A hash. It is packed until it outgrows its {@link HashLimits}, and a hash table from then on. */
public final class HashValue implements Value {
    private static final int OWN_BYTES = 16;

    private MemberMap fields;

    HashValue() {
        this(new PackedMap());
    }

    HashValue(MemberMap fields) {
        this.fields = fields;
    }

    int size() {
        return fields.size();
    }

    /**
     * Points {@code view} at a field's value and returns it, or returns null for a missing field.
     * The view is valid until the hash changes.
     */
    public @Nullable Bytes get(Bytes field, Bytes view) {
        int id = fields.find(field);
        return id == NONE ? null : fields.payload(id, view);
    }

    /** Visits each field with its value. Both are valid only until the visitor returns. */
    public void forEach(BiConsumer<Bytes, Bytes> visitor) {
        var field = new Bytes();
        var value = new Bytes();
        for (int id = fields.next(NONE); id != NONE; id = fields.next(id)) {
            visitor.accept(fields.member(id, field), fields.payload(id, value));
        }
    }

    /**
     * Returns the fields. Add only through {@link #put}, which converts the encoding when needed.
     */
    MemberMap fields() {
        return fields;
    }

    /** Converts to a hash table at once if {@code fieldCount} fields would not stay packed. */
    void presize(int fieldCount, HashLimits limits) {
        if (fields instanceof PackedMap && fieldCount > limits.maxPackedFields()) {
            unpack(limits);
        }
    }

    /** Sets a field, and tells whether it is new. */
    boolean put(Bytes field, Bytes value, HashLimits limits) {
        int id = fields.find(field);
        if (fields instanceof PackedMap packed && !fits(packed, id == NONE, field, value, limits)) {
            unpack(limits);
            id = fields.find(field);
        }
        if (id == NONE) {
            fields.add(field, value);
        } else {
            fields.setPayload(id, value);
        }
        return id == NONE;
    }

    /** Adds a field that it does not have yet. */
    void addNew(Bytes field, Bytes value, HashLimits limits) {
        if (fields instanceof PackedMap packed && !fits(packed, true, field, value, limits)) {
            unpack(limits);
        }
        fields.add(field, value);
    }

    private static boolean fits(
            PackedMap packed, boolean isNew, Bytes field, Bytes value, HashLimits limits) {
        return packed.size() + (isNew ? 1 : 0) <= limits.maxPackedFields()
                && Math.max(field.length(), value.length()) <= limits.maxPackedBytes()
                && packed.hasRoomFor((long) field.length() + value.length());
    }

    private void unpack(HashLimits limits) {
        var table = new MemberTable(limits.hasher());
        var field = new Bytes();
        var value = new Bytes();
        for (int id = fields.next(NONE); id != NONE; id = fields.next(id)) {
            table.add(fields.member(id, field), fields.payload(id, value));
        }
        fields = table;
    }

    @Override
    public @Nullable MemberTable memberTable() {
        return fields instanceof MemberTable table ? table : null;
    }

    @Override
    public @Nullable InlineValue toInline() {
        return fields instanceof PackedMap packed
                ? packed.toInline((bytes, count) ->
                        new HashValue(new PackedMap(new PackedStrings(bytes, count))))
                : null;
    }

    @Override
    public Type type() {
        return Type.HASH;
    }

    @Override
    public String encoding() {
        return fields instanceof PackedMap ? "listpack" : "hashtable";
    }

    @Override
    public long memoryBytes() {
        return OWN_BYTES + fields.memoryBytes();
    }

    @Override
    public boolean isEmptyCollection() {
        return size() == 0;
    }

    @Override
    public void addTo(ValueFingerprint fingerprint) {
        fingerprint.addMembers(toInline(), memberTable());
    }

    @Override
    public HashValue copy() {
        return new HashValue(fields.copy());
    }
}
