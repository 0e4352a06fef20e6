package dev.aeloop.server.features.tracking;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.client.Client;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The clients that have read each key since it last changed. As in Redis, keys of all databases
 * share one table.
 */
final class TrackingTable {
    /** Oldest first. */
    private Map<Bytes, Set<TrackingClient>> readers = new LinkedHashMap<>();

    private long itemCount;

    int size() {
        return readers.size();
    }

    /** Counts the pairs of a key and a reader. */
    long itemCount() {
        return itemCount;
    }

    void remember(Bytes key, TrackingClient reader) {
        Set<TrackingClient> known = readers.get(key);
        if (known == null) {
            readers.put(key.copy(), reader.asSingleton);
            itemCount++;
        } else if (!known.contains(reader)) {
            itemCount -= known.size();
            // Drop the readers that have stopped tracking each time the set doubles, or it would
            // grow without bound for a key that never changes.
            if (Integer.bitCount(known.size()) == 1) {
                known = new LinkedHashSet<>(known);
                known.removeIf(tracker -> tracker.ended);
                readers.replace(key, known);
            }
            known.add(reader);
            itemCount += known.size();
        }
    }

    /** Forgets a key, and tells its readers. */
    void invalidate(Bytes key, @Nullable Client author) {
        Set<TrackingClient> known = readers.remove(key);
        if (known != null) {
            itemCount -= known.size();
            for (TrackingClient reader : known) {
                if (reader.wantsChangesBy(author)) {
                    reader.invalidate(List.of(key));
                }
            }
        }
    }

    void invalidateOldest() {
        invalidate(readers.keySet().iterator().next(), null);
    }

    void clear() {
        readers = new LinkedHashMap<>();
        itemCount = 0;
    }
}
