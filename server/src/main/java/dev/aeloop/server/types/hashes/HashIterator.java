package dev.aeloop.server.types.hashes;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.index.Members;
import java.util.Iterator;
import java.util.List;

/** Iterates over each field of a hash with its value. The hash must not change meanwhile. */
public final class HashIterator implements Iterator<List<Bytes>> {
    private final MemberMap fields;
    private int id;

    public HashIterator(HashValue hash) {
        fields = hash.fields();
        id = fields.next(Members.NONE);
    }

    @Override
    public boolean hasNext() {
        return id != Members.NONE;
    }

    @Override
    public List<Bytes> next() {
        List<Bytes> pair = List.of(fields.member(id, new Bytes()), fields.payload(id, new Bytes()));
        id = fields.next(id);
        return pair;
    }
}
