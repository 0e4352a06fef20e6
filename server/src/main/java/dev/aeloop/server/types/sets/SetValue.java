package dev.aeloop.server.types.sets;

import static dev.aeloop.server.storage.index.Members.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.keyspace.InlineValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.ValueFingerprint;
import dev.aeloop.server.storage.members.PackedMembers;
import dev.aeloop.server.storage.packed.PackedStrings;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A set. Within its {@link SetLimits} it is an {@link Intset}, or else packed in insertion order.
 * Once it outgrows them it is a hash table.
 */
public final class SetValue implements Value {
    private static final int OWN_BYTES = 16;

    private Members members;

    SetValue() {
        this(new Intset());
    }

    SetValue(Members members) {
        this.members = members;
    }

    public int size() {
        return members.size();
    }

    public boolean contains(Bytes member) {
        return members.find(member) != NONE;
    }

    /** Visits the members in the order of SMEMBERS. Each is a view: copy it to keep it. */
    public void forEach(Consumer<Bytes> visitor) {
        var view = new Bytes();
        for (int id = members.next(NONE); id != NONE; id = members.next(id)) {
            visitor.accept(members.member(id, view));
        }
    }

    /** Visits the members as {@link #forEach} does, until the visitor returns false. */
    public void forEachWhile(Predicate<Bytes> visitor) {
        var view = new Bytes();
        int id = members.next(NONE);
        while (id != NONE && visitor.test(members.member(id, view))) {
            id = members.next(id);
        }
    }

    /** Replies with all of the members. */
    void write(RespWriter reply) {
        reply.set(size());
        forEach(reply::bulk);
    }

    /**
     * Returns the members. Add only through {@link #add}, which converts the encoding when needed.
     */
    Members members() {
        return members;
    }

    /**
     * Converts at once if {@code count} members, starting with {@code first}, would outgrow the
     * encoding, and tells whether it did.
     */
    boolean presize(int count, Bytes first, SetLimits limits) {
        boolean integers = holdsIntegers() && (size() > 0 || Integers.isLong(first));
        if (members instanceof MemberTable || (integers && count <= limits.maxIntegers())) {
            return false;
        }
        Members before = members;
        if (count > limits.maxPackedMembers() || (integers && size() > 0)) {
            convertTo(new MemberTable(limits.hasher()));
        } else if (integers) {
            convertTo(new PackedMembers());
        }
        return members != before;
    }

    /** Adds a member, and tells whether it is new. */
    boolean add(Bytes member, SetLimits limits) {
        if (contains(member)) {
            return false;
        }
        addNew(member, limits);
        return true;
    }

    /** Adds a member that the set does not have yet. */
    void addNew(Bytes member, SetLimits limits) {
        if (members instanceof Intset integers && !Integers.isLong(member)) {
            boolean small = fitsPacked(Math.max(member.length(), integers.longestBytes()), limits);
            convertTo(small ? new PackedMembers() : new MemberTable(limits.hasher()));
        }
        if (isFull(member, limits)) {
            convertTo(new MemberTable(limits.hasher()));
        }
        members.add(member);
    }

    boolean remove(Bytes member) {
        return members.remove(member);
    }

    void clear() {
        members = new Intset();
    }

    boolean holdsIntegers() {
        return members instanceof Intset;
    }

    /** Converts to an intset if the members allow it. */
    void sortIfIntegers(SetLimits limits) {
        if (holdsIntegers() || size() > limits.maxIntegers()) {
            return;
        }
        var view = new Bytes();
        for (int id = members.next(NONE); id != NONE; id = members.next(id)) {
            if (!Integers.isLong(members.member(id, view))) {
                return;
            }
        }
        convertTo(new Intset());
    }

    private boolean isFull(Bytes member, SetLimits limits) {
        if (members instanceof PackedMembers packed) {
            return !fitsPacked(member.length(), limits) || !packed.hasRoomFor(member.length());
        }
        return holdsIntegers() && size() >= limits.maxIntegers();
    }

    private boolean fitsPacked(int longestBytes, SetLimits limits) {
        return size() < limits.maxPackedMembers() && longestBytes <= limits.maxPackedBytes();
    }

    private void convertTo(Members converted) {
        forEach(converted::add);
        members = converted;
    }

    @Override
    public @Nullable MemberTable memberTable() {
        return members instanceof MemberTable table ? table : null;
    }

    @Override
    public @Nullable InlineValue toInline() {
        if (members instanceof Intset integers) {
            return integers.toInline((bytes, count) -> new SetValue(new Intset(bytes, count)));
        }
        if (members instanceof PackedMembers packed) {
            return packed.toInline((bytes, count) ->
                    new SetValue(new PackedMembers(new PackedStrings(bytes, count))));
        }
        return null;
    }

    @Override
    public Type type() {
        return Type.SET;
    }

    @Override
    public String encoding() {
        if (holdsIntegers()) {
            return "intset";
        }
        return members instanceof PackedMembers ? "listpack" : "hashtable";
    }

    @Override
    public long memoryBytes() {
        return OWN_BYTES + members.memoryBytes();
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
    public SetValue copy() {
        return new SetValue(members.copy());
    }
}
