package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The expire times that a writable replica's own clients have set. The primary does not know them
 * and will never send a DEL, so the replica has to expire these keys itself.
 */
final class ReplicaLocalExpires {
    private record Item(long expireAt, Bytes key) {}

    private final Map<Bytes, Item> byKey = new HashMap<>();
    private final NavigableSet<Item> soonestFirst =
            new TreeSet<>(Comparator.comparingLong(Item::expireAt).thenComparing(Item::key));

    List<Bytes> keys() {
        return List.copyOf(byKey.keySet());
    }

    boolean isEmpty() {
        return byKey.isEmpty();
    }

    void put(Bytes key, long expireAt) {
        remove(key);
        var item = new Item(expireAt, key.copy());
        soonestFirst.add(item);
        byKey.put(item.key, item);
    }

    void remove(Bytes key) {
        Item item = byKey.remove(key);
        if (item != null) {
            soonestFirst.remove(item);
        }
    }

    /** Returns a key whose expire time is before {@code now}, if there is one. */
    @Nullable Bytes firstDue(long now) {
        return soonestFirst.isEmpty() || soonestFirst.first().expireAt >= now
                ? null
                : soonestFirst.first().key;
    }
}
