package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Iterates over scores and members, as arguments for ZADD. The set must not change meanwhile. */
public final class ZsetIterator implements Iterator<List<Bytes>> {
    private final ZsetValue set;
    private int rank;

    public ZsetIterator(ZsetValue set) {
        this.set = set;
    }

    @Override
    public boolean hasNext() {
        return rank < set.size();
    }

    @Override
    public List<Bytes> next() {
        List<Bytes> pair = new ArrayList<>(2);
        set.visit(
                rank++,
                set.size(),
                /* reversed= */ false,
                new Bytes(),
                (member, score) -> {
                    pair.add(Bytes.of(Doubles.toShortestString(score)));
                    // The visit clears its view when it ends.
                    pair.add(new Bytes().point(member.array(), member.offset(), member.length()));
                    return false;
                });
        return pair;
    }
}
