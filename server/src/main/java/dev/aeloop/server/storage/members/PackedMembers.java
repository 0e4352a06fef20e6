package dev.aeloop.server.storage.members;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.keyspace.InlineValue;
import dev.aeloop.server.storage.packed.PackedStrings;
import java.util.random.RandomGenerator;

/**
 * The compact encoding of a small set: its members in one array, in insertion order. An id is a
 * position plus one.
 */
public sealed class PackedMembers implements Members permits PackedMap {
    private static final int OWN_BYTES = 64;

    final PackedStrings packed;

    public PackedMembers() {
        this(new PackedStrings());
    }

    public PackedMembers(PackedStrings packed) {
        this.packed = packed;
    }

    /** Returns how many items each member takes. */
    int stride() {
        return 1;
    }

    public InlineValue toInline(InlineValue.Factory factory) {
        return new InlineValue(packed.bytes(), packed.count(), factory);
    }

    /** Removes all members, and keeps the memory. */
    public void clear() {
        packed.discard(0, packed.count());
    }

    public boolean hasRoomFor(long bytes) {
        return packed.hasRoomFor(bytes);
    }

    @Override
    public int size() {
        return packed.count() / stride();
    }

    @Override
    public long memoryBytes() {
        return (long) OWN_BYTES + packed.capacityBytes();
    }

    @Override
    public int find(Bytes member) {
        int position = packed.find(member, stride());
        return position == PackedStrings.NOT_FOUND ? NONE : position + 1;
    }

    @Override
    public int next(int id) {
        int position = 0;
        if (id != NONE) {
            position = id - 1;
            for (int i = 0; i < stride(); i++) {
                position = packed.next(position);
            }
        }
        return position == packed.end() ? NONE : position + 1;
    }

    @Override
    public Bytes member(int id, Bytes view) {
        return packed.read(id - 1, view);
    }

    @Override
    public int random(RandomGenerator random) {
        return packed.seek(random.nextInt(size()) * stride()) + 1;
    }

    @Override
    public int add(Bytes member) {
        int id = packed.end() + 1;
        packed.append(member);
        return id;
    }

    @Override
    public void remove(int id) {
        packed.remove(id - 1, stride());
    }

    @Override
    public PackedMembers copy() {
        return new PackedMembers(packed.copy());
    }
}
