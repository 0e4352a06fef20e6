package dev.aeloop.server.storage.keyspace;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * The databases that have keys to evict, each weighted by how many. Where there are many, the
 * weights are counted again only now and then, so that an eviction does not cost more for them. A
 * database may then have no such key left.
 */
final class EvictableDatabases {
    /** How many databases are counted for each refresh, on average. */
    private static final int COUNTED_PER_REFRESH = 16;

    private final Keyspace keyspace;
    private final ToIntFunction<Database> weight;

    // For each listed database: its place in Keyspace.inUse, and its weight with those before it.
    private int[] places = {};
    private long[] runningTotals = {};
    private int count;
    private int refreshesLeft;

    EvictableDatabases(Keyspace keyspace, ToIntFunction<Database> weight) {
        this.keyspace = keyspace;
        this.weight = weight;
    }

    /** Called before each attempt to evict. It returns false only if no key can be evicted. */
    boolean refresh() {
        if (--refreshesLeft <= 0 || count == 0) {
            recount();
        }
        return count > 0;
    }

    int count() {
        return count;
    }

    Database get(int index) {
        return keyspace.inUse.get(places[index]);
    }

    /** Returns the database of a random key. */
    Database draw() {
        long rank = 1 + keyspace.random.nextLong(runningTotals[count - 1]);
        int found = Arrays.binarySearch(runningTotals, 0, count, rank);
        return get(found >= 0 ? found : -found - 1);
    }

    private void recount() {
        List<Database> all = keyspace.inUse;
        if (places.length < all.size()) {
            places = new int[2 * all.size()];
            runningTotals = new long[2 * all.size()];
        }
        count = 0;
        long total = 0;
        for (int place = 0; place < all.size(); place++) {
            int keys = weight.applyAsInt(all.get(place));
            if (keys > 0) {
                total += keys;
                places[count] = place;
                runningTotals[count++] = total;
            }
        }
        refreshesLeft = all.size() / COUNTED_PER_REFRESH;
    }
}
