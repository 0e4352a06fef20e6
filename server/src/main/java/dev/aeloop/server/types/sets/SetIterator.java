package dev.aeloop.server.types.sets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.Members;
import java.util.Iterator;
import java.util.List;

/** Iterates over a set's members, as arguments for SADD. The set must not change meanwhile. */
public final class SetIterator implements Iterator<List<Bytes>> {
    private final Members members;
    private int id;

    public SetIterator(SetValue set) {
        members = set.members();
        id = members.next(Members.NONE);
    }

    @Override
    public boolean hasNext() {
        return id != Members.NONE;
    }

    @Override
    public List<Bytes> next() {
        Bytes member = members.member(id, new Bytes());
        id = members.next(id);
        return List.of(member);
    }
}
