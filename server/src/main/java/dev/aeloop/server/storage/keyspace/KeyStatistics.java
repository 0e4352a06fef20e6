package dev.aeloop.server.storage.keyspace;

/** Counts what became of look-ups and of keys, for INFO. */
public final class KeyStatistics {
    long hits;
    long misses;
    long expiredCount;
    long evictedCount;

    KeyStatistics() {}

    public long hits() {
        return hits;
    }

    public long misses() {
        return misses;
    }

    public long expiredCount() {
        return expiredCount;
    }

    public long evictedCount() {
        return evictedCount;
    }

    public void reset() {
        hits = 0;
        misses = 0;
        expiredCount = 0;
        evictedCount = 0;
    }
}
