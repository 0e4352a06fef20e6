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
 * The keys to which a writable replica's own clients gave a deadline. Its primary knows nothing of
 * those deadlines, and so will never say that the keys have expired.
 */
final class ReplicaLocalExpires {
    private record Item(long deadline, Bytes key) {}

    private final Map<Bytes, Item> byKey = new HashMap<>();
    private final NavigableSet<Item> soonestFirst =
            new TreeSet<>(Comparator.comparingLong(Item::deadline).thenComparing(Item::key));

    List<Bytes> keys() {
        return List.copyOf(byKey.keySet());
    }

    boolean isEmpty() {
        return byKey.isEmpty();
    }

    void put(Bytes key, long deadline) {
        remove(key);
        var item = new Item(deadline, key.copy());
        soonestFirst.add(item);
        byKey.put(item.key, item);
    }

    void remove(Bytes key) {
        Item item = byKey.remove(key);
        if (item != null) {
            soonestFirst.remove(item);
        }
    }

    /** Returns a key whose deadline is before {@code now}, if there is one. */
    @Nullable Bytes firstDue(long now) {
        return soonestFirst.isEmpty() || soonestFirst.first().deadline >= now
                ? null
                : soonestFirst.first().key;
    }
}
