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

/** All of a server's databases, and what they share. One thread must do everything, closing too. */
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
    final InlineQueue inlineQueue = new InlineQueue();
    final UnreportedChangeCheck changeCheck = new UnreportedChangeCheck();

    // Strings leave a slab by way of these, so nothing outside ever points into one.
    final EntryStringReader strings = new EntryStringReader();

    /** Observers peek in the middle of a command, which may still be using its own string. */
    final EntryStringReader peekedStrings = new EntryStringReader();

    /** The values of {@link #databases}, for the paths that every write takes. */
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

    /** Holds those that have been asked for, so that their number costs nothing. */
    private final Map<Integer, Database> databases = new TreeMap<>();

    /** The hasher's key must be secret, or clients could choose keys that collide. */
    public Keyspace(int databaseCount, Clock clock, RandomGenerator random, SipHash hasher) {
        this(databaseCount, clock, random, hasher, new LruLfu(clock, random), new Budget());
    }

    private Keyspace(
            int databaseCount,
            Clock clock,
            RandomGenerator random,
            SipHash hasher,
            LruLfu usage,
            Budget budget) {
        this.databaseCount = databaseCount;
        this.clock = clock;
        this.random = random;
        this.hasher = hasher;
        this.lruLfu = usage;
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

    /** Returns what holds all the databases' native memory under one ceiling. */
    public Budget budget() {
        return budget;
    }

    public ExpiryRules expiry() {
        return expiry;
    }

    /** Says whether a primary decides when keys expire. */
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

    /** Counts the changes that commands have made, which expiry is not. It never falls. */
    public long changeCount() {
        return changeCount;
    }

    /** Counts the values that have been opened for changing. */
    public long editCount() {
        return editCount;
    }

    /** Begins a snapshot that changes may overtake. There is one at a time, and it has to end. */
    public Snapshot beginSnapshot(Snapshot.Sink taker) {
        if (snapshot != null) {
            throw new IllegalStateException("a snapshot is running");
        }
        snapshot = new Snapshot(this, taker, true);
        return snapshot;
    }

    /** Begins a snapshot that ends, or is dropped, before anything changes. */
    public Snapshot beginBlockingSnapshot(Snapshot.Sink taker) {
        return new Snapshot(this, taker, false);
    }

    /** Says whether a look-up counts as a use of the key, for its idle time. */
    public void setTouchesKeys(boolean stamps) {
        touchesKeys = stamps;
    }

    /** Returns an empty keyspace whose keys this one could {@linkplain #replaceWith adopt}. */
    public Keyspace newTemporary() {
        return new Keyspace(databaseCount, clock, random, hasher, lruLfu, budget);
    }

    /** Flushes every database, and takes a twin's keys without copying them. */
    public void replaceWith(Keyspace twin) {
        databases.values().forEach(Database::flush);
        for (Database source : twin.databases.values()) {
            Database target = database(source.id());
            KeyTable empty = target.table;
            target.table = source.table;
            source.table = empty;
            changeCount += target.size();
        }
    }

    /** Removes the collection that a command made, if it failed before it could fill it. */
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
     * Lets go of what the last commands left behind, and moves a few entries out of sparse slabs.
     * Tells whether more may be waiting. No command may be running.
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
