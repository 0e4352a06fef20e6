package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.storage.slab.Budget;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** All of a server's databases, and what they share. Confined to one thread, closing included. */
public final class Keyspace implements AutoCloseable {
    /** How many entries one step of compaction moves: some tens of microseconds' worth. */
    private static final int STEP_ENTRIES = 128;

    /** The keyspace's counters in INFO's stats section. */
    public static final class Statistics {
        long hits;
        long misses;
        long expiredCount;
        long evictedCount;

        private Statistics() {}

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

    final Clock clock;
    final RandomGenerator random;
    final SipHash hasher;
    final LruLfu lruLfu;
    final Budget budget;
    final ExpiryRules expiry;
    final LazyExpiry lazyExpiry;
    final Statistics statistics = new Statistics();
    final InlineValueQueue inlineQueue = new InlineValueQueue();
    final UnreportedChangeCheck changeCheck = new UnreportedChangeCheck();

    // Strings are copied out of the slabs by these readers, so nothing outside ever points into a
    // slab.
    final EntryStringReader strings = new EntryStringReader();

    /** A second reader, since observers peek while a command may still be using its own string. */
    final EntryStringReader peekedStrings = new EntryStringReader();

    /** The values of {@link #databases}, as an array for the hot paths. */
    Database[] inUse = {};

    /** Copied on every change, so that an observer may remove itself while it is being notified. */
    KeyObserver[] observers = {};

    boolean touchesKeys = true;
    @Nullable KeyName lastCreated;
    @Nullable Snapshot snapshot;
    long changeCount;
    long editCount;

    private final int databaseCount;
    private final ActiveExpiry activeExpiry;

    /** The databases that have been used. They are created lazily, so that many cost nothing. */
    private final Map<Integer, Database> databases = new TreeMap<>();

    /**
     * Creates an empty keyspace. The hasher's key must be secret, or clients could force
     * collisions.
     */
    public Keyspace(int databaseCount, Clock clock, RandomGenerator random, SipHash hasher) {
        this(databaseCount, clock, random, hasher, new LruLfu(clock, random), new Budget());
    }

    private Keyspace(
            int databaseCount,
            Clock clock,
            RandomGenerator random,
            SipHash hasher,
            LruLfu lruLfu,
            Budget budget) {
        this.databaseCount = databaseCount;
        this.clock = clock;
        this.random = random;
        this.hasher = hasher;
        this.lruLfu = lruLfu;
        this.budget = budget;
        expiry = new ExpiryRules(clock);
        lazyExpiry = new LazyExpiry(expiry, statistics);
        activeExpiry = new ActiveExpiry(expiry, statistics);
    }

    public int databaseCount() {
        return databaseCount;
    }

    public Database database(int id) {
        Database db = databases.get(Objects.checkIndex(id, databaseCount));
        if (db == null) {
            db = new Database(id, this);
            databases.put(id, db);
            inUse = Arrays.copyOf(inUse, inUse.length + 1);
            inUse[inUse.length - 1] = db;
        }
        return db;
    }

    /** Returns, in order, the databases that have been in use. The others are empty. */
    public Collection<Database> databases() {
        return Collections.unmodifiableCollection(databases.values());
    }

    public SipHash hasher() {
        return hasher;
    }

    public LruLfu lruLfu() {
        return lruLfu;
    }

    /** Returns the limit on the native memory of all databases together. */
    public Budget budget() {
        return budget;
    }

    public ExpiryRules expiry() {
        return expiry;
    }

    /** Sets whether this server is a replica, whose primary decides when keys expire. */
    public void setReplica(boolean replica) {
        expiry.setReplica(replica);
        if (!replica) {
            databases.values().forEach(db -> db.table.localExpires = null);
        }
    }

    public Statistics statistics() {
        return statistics;
    }

    public RandomGenerator random() {
        return random;
    }

    /**
     * Adds an observer. Each slows every write a little, so a feature observes only while in use.
     */
    public void observe(KeyObserver observer) {
        if (!List.of(observers).contains(observer)) {
            observers = Arrays.copyOf(observers, observers.length + 1);
            observers[observers.length - 1] = observer;
        }
    }

    public void stopObserving(KeyObserver observer) {
        List<KeyObserver> rest = new ArrayList<>(List.of(observers));
        rest.remove(observer);
        observers = rest.toArray(new KeyObserver[0]);
    }

    /**
     * Counts the changes that commands have made, like Redis's {@code dirty}, but is never reset.
     * Expiry and eviction do not count.
     */
    public long changeCount() {
        return changeCount;
    }

    /** Counts the values that have been opened for editing. */
    public long editCount() {
        return editCount;
    }

    /**
     * Starts a snapshot during which the data may change. Only one may run, and it must be ended.
     */
    public Snapshot beginSnapshot(Snapshot.Sink sink) {
        if (snapshot != null) {
            throw new IllegalStateException("a snapshot is running");
        }
        snapshot = new Snapshot(this, sink, true);
        return snapshot;
    }

    /** Starts a snapshot that will be finished or abandoned before the data changes. */
    public Snapshot beginBlockingSnapshot(Snapshot.Sink sink) {
        return new Snapshot(this, sink, false);
    }

    /** Sets whether lookups update a key's LRU or LFU data, for {@code CLIENT NO-TOUCH}. */
    public void setTouchesKeys(boolean touches) {
        touchesKeys = touches;
    }

    /**
     * Returns an empty keyspace to load into, whose keys this one can then {@linkplain #replaceWith
     * take}.
     */
    public Keyspace newTemporary() {
        return new Keyspace(databaseCount, clock, random, hasher, lruLfu, budget);
    }

    /** Flushes every database, and takes over a temporary keyspace's keys without copying them. */
    public void replaceWith(Keyspace temporary) {
        databases.values().forEach(Database::flush);
        for (Database source : temporary.databases.values()) {
            Database target = database(source.id());
            KeyTable empty = target.table;
            target.table = source.table;
            source.table = empty;
            changeCount += target.size();
        }
    }

    /** Deletes the collection that a failed command created, if it is still empty. */
    public void dropEmptyNewKey() {
        if (lastCreated != null) {
            lastCreated.db().dropIfEmpty(lastCreated.key());
        }
    }

    /** Runs one step of {@link ActiveExpiry}, and tells whether more keys may be due. */
    public boolean activeExpireStep() {
        return activeExpiry.step(databases.values());
    }

    /** Called before each command's handler. */
    public void beginCommand() {
        lruLfu.beginCommand();
    }

    /** Called when a handler has failed midway, and so could not report what it had changed. */
    public void excuseUnreportedChanges() {
        changeCheck.clear();
    }

    /** Called after each command's handler. The values that it looked up are no longer valid. */
    public void endCommand() {
        changeCheck.endCommand();
        inlineQueue.inlineAllButNewest();
    }

    /**
     * Does one step of the cron's cleanup: stores small collections inline again, drops references
     * left by the last commands, and moves a few entries out of sparse slabs. Tells whether more
     * may be waiting. No command may be running.
     */
    public boolean compactStep() {
        inlineQueue.inlineAll();
        lastCreated = null; // It points into a request, which may be large.
        strings.clear();
        peekedStrings.clear();
        boolean more = false;
        for (Database db : databases.values()) {
            more |= db.table.compact(STEP_ENTRIES);
        }
        return more;
    }

    /** Counts the memory of the keys, the values and the tables over them. */
    public long memoryBytes() {
        long bytes = 0;
        for (Database db : inUse) {
            bytes += db.table.memoryBytes();
        }
        return bytes;
    }

    /** Counts the part of {@link #memoryBytes} that is on the Java heap. */
    public long heapBytes() {
        long bytes = 0;
        for (Database db : inUse) {
            bytes += db.table.heapBytes();
        }
        return bytes;
    }

    /** Counts the native memory that is held, free blocks included. */
    public long slabBytes() {
        return budget.usedBytes();
    }

    /** Frees the native memory. Nothing may be used afterwards. */
    @Override
    public void close() {
        if (snapshot != null) {
            snapshot.close();
        }
        databases.values().forEach(db -> db.table.close());
    }
}
