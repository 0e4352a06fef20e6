package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import java.util.Iterator;
import java.util.List;

/**
 * Iterates over a frozen set's scores and members, as arguments for ZADD. Each pair is valid until
 * the next.
 */
public final class ZsetIterator implements Iterator<List<Bytes>> {
    private final ZsetValue set;
    private final Bytes view = new Bytes();
    private int left;
    private int id = ZsetValue.NONE;

    public ZsetIterator(ZsetValue set) {
        this.set = set;
        left = set.size();
    }

    @Override
    public boolean hasNext() {
        return left > 0;
    }

    @Override
    public List<Bytes> next() {
        left--;
        id = set.nextToSave(id);
        return List.of(Bytes.of(Doubles.toShortestString(set.score(id))), set.member(id, view));
    }
}
