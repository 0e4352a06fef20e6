package dev.aeloop.server.storage.members;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.packed.PackedStrings;

/**
 * The compact encoding of a small hash: {@link PackedMembers} that are each followed by a payload.
 */
public final class PackedMap extends PackedMembers implements MemberMap {
    public PackedMap() {}

    public PackedMap(PackedStrings packed) {
        super(packed);
    }

    @Override
    int stride() {
        return 2;
    }

    @Override
    public int add(Bytes member) {
        return add(member, new Bytes());
    }

    @Override
    public int add(Bytes member, Bytes payload) {
        int position = packed.end();
        packed.insert(position, member, payload);
        return position + 1;
    }

    @Override
    public Bytes payload(int id, Bytes view) {
        return packed.read(packed.next(id - 1), view);
    }

    @Override
    public void setPayload(int id, Bytes payload) {
        packed.replace(packed.next(id - 1), payload);
    }

    @Override
    public PackedMap copy() {
        return new PackedMap(packed.copy());
    }
}
