package dev.aeloop.server.storage.keyspace;

import static dev.aeloop.server.storage.keyspace.KeyTable.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.index.HashIndex;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One numbered database. Every read and every change of a key goes through here.
 *
 * <p>A change has two steps. First a method stores a value or {@linkplain #edit opens one for
 * editing}, which lets a running {@link Snapshot} save the key as it was. When the command is done
 * with the key it calls {@link #changed}, which has the command propagated and notifies the
 * {@linkplain KeyObserver observers}. With assertions on, {@link UnreportedChangeCheck} fails a
 * command that forgets to.
 *
 * <p>An expired key does not exist, unless a method says otherwise. A method that finds the wrong
 * type throws {@link WrongTypeException}, and has changed nothing.
 */
public final class Database {
    /** The expire time of a key that does not expire. */
    public static final long NEVER = KeyTable.NEVER;

    /** In place of an expire time, keeps the one that the key has. */
    public static final long KEEP_TTL = -2;

    private static final int MAX_RANDOM_TRIES = 100;

    KeyTable table;
    private final int id;
    private final Keyspace keyspace;
    private final LruLfu lruLfu;
    private final ExpiryRules expiry;

    Database(int id, Keyspace keyspace) {
        this.id = id;
        this.keyspace = keyspace;
        table = new KeyTable(keyspace.hasher, keyspace.budget);
        lruLfu = keyspace.lruLfu;
        expiry = keyspace.expiry;
    }

    public int id() {
        return id;
    }

    /** Counts the keys, including those that have expired but are not yet deleted. */
    public int size() {
        return table.index.size();
    }

    public int expiringCount() {
        return table.expires.size();
    }

    /** Returns the key with its database and hash, valid for as long as {@code key} is. */
    public KeyName nameOf(Bytes key) {
        return new KeyName(this, key, key.hash(keyspace.hasher));
    }

    /** Tells whether the key is in the table, even if it has expired. */
    public boolean isStored(Bytes key) {
        return table.find(key) != NONE;
    }

    /**
     * Deletes the key if it has expired. Returns true only if it has expired but {@linkplain
     * ExpiryRules#keepExpiredKeys must be kept}. Its LRU or LFU data is left alone.
     */
    public boolean expireOrHide(Bytes key) {
        int ref = table.find(key);
        return ref != NONE
                && hasExpired(ref)
                && !keyspace.lazyExpiry.expireIfAllowed(this, ref, key, Access.INSPECT);
    }

    public boolean exists(Bytes key, Access access) {
        return find(key, access) != NONE;
    }

    public @Nullable Type type(Bytes key, Access access) {
        int ref = find(key, access);
        if (ref == NONE) {
            return null;
        }
        InlineValueKinds.Kind kind = table.inlineKind(ref);
        if (kind != null) {
            return kind.type();
        }
        Value value = table.heapValue(ref);
        return value == null ? Type.STRING : value.type();
    }

    /** Returns a key's string, which is valid until the next string is read or the key changes. */
    public @Nullable Bytes string(Bytes key, Access access) {
        int ref = find(key, access);
        EntryStringReader reader =
                access == Access.PEEK ? keyspace.peekedStrings : keyspace.strings;
        return ref == NONE ? null : reader.read(table, ref);
    }

    /** Writes a key's string or nil, with fewer copies than it takes to pass {@link #string} on. */
    public void writeString(Bytes key, RespWriter reply) {
        int ref = find(key, Access.READ);
        if (ref == NONE) {
            reply.nil();
        } else if (table.holdsString(ref)) {
            table.writeString(ref, reply);
        } else {
            valueOf(ref, StringValue.class).writeTo(reply);
        }
    }

    /** Returns a key's collection, which must not be changed. */
    public <T extends Value> @Nullable T read(Bytes key, Class<T> type) {
        return value(key, type, Access.READ);
    }

    /**
     * Returns a key's collection as {@link #read} does, with the side effects of {@code access}.
     */
    public <T extends Value> @Nullable T value(Bytes key, Class<T> type, Access access) {
        int ref = find(key, access);
        if (ref != NONE && (access == Access.READ || access == Access.WRITE)) {
            materialize(ref, key);
        }
        return ref == NONE ? null : valueOf(ref, type);
    }

    /**
     * Returns a key's expire time in Unix milliseconds, or {@link #NEVER} if it has none or is
     * missing.
     */
    public long expireAt(Bytes key) {
        int ref = find(key, Access.PEEK);
        return ref == NONE ? NEVER : table.expireAt(ref);
    }

    /** Tells whether a key that is given this expire time should be deleted instead. */
    public boolean isAlreadyExpired(long expireAt) {
        return expireAt <= expiry.millis();
    }

    public @Nullable KeyDetails details(Bytes key, Access access) {
        int ref = find(key, access);
        return ref == NONE ? null : KeyDetails.of(keyspace, table, ref);
    }

    /** Stores a string in place of whatever the key held, and reports the change itself. */
    public void setString(Bytes key, Bytes string, long expireAt, KeyEvent event) {
        int old = findToChange(key);
        stored(old, putString(old, key, string, resolve(expireAt, old)), key);
        updateLocalExpires(key, expireAt);
        keyspace.changeCount++;
        keyspace.changeCheck.reported(this, key, null);
        notifyChanged(key, event);
    }

    /**
     * Stores a value, which the database now owns, in place of whatever the key held. The caller
     * must then call {@link #changed}.
     */
    public void put(Bytes key, Value value, long expireAt) {
        store(key, value, expireAt);
        keyspace.changeCheck.mustReport(this, key);
    }

    private void store(Bytes key, Value value, long expireAt) {
        int old = findToChange(key);
        stored(old, putValue(old, key, value, resolve(expireAt, old)), key);
        updateLocalExpires(key, expireAt);
    }

    /** Sizes an empty database for the number of keys that is about to be loaded. */
    public void presize(int keyCount) {
        table.index.presize(keyCount);
    }

    /**
     * Adds a loaded string unless its key exists, and tells whether it did. Loading is not a
     * change: nothing is propagated or notified.
     */
    public boolean load(Bytes key, Bytes string, long expireAt) {
        boolean isNew = !isStored(key);
        if (isNew) {
            initLruLfu(table.putString(NONE, key, string, expireAt), key);
        }
        return isNew;
    }

    /** Adds a loaded value, as {@link #load(Bytes, Bytes, long)} adds a string. */
    public boolean load(Bytes key, Value value, long expireAt) {
        boolean isNew = !isStored(key);
        if (isNew) {
            initLruLfu(table.addValue(key, value, expireAt), key);
        }
        return isNew;
    }

    /**
     * Opens a key's collection for editing, or returns null if there is no such key. If the caller
     * changes it, it must then call {@link #changed} or {@link #changedQuietly}.
     */
    public <T extends Value> @Nullable T edit(Bytes key, Class<T> type) {
        int ref = find(key, Access.WRITE);
        if (ref == NONE) {
            return null;
        }
        materialize(ref, key);
        T value = valueOf(ref, type);
        beforeChange(ref);
        if (keyspace.snapshot != null) {
            keyspace.snapshot.beforeEdit(value);
        }
        if (value instanceof StringValue string) {
            string.detachReaders();
        }
        keyspace.editCount++;
        keyspace.changeCheck.mayChange(this, key, value);
        return value;
    }

    /**
     * Opens a collection as {@link #edit} does, but creates an empty one for a missing key. The
     * command must then add to it.
     */
    public <T extends Value> T editOrCreate(Bytes key, Class<T> type, Supplier<T> empty) {
        T value = edit(key, type);
        if (value == null) {
            value = empty.get();
            keyspace.lastCreated = nameOf(key);
            keyspace.editCount++;
            put(key, value, NEVER);
        }
        return value;
    }

    void dropIfEmpty(Bytes key) {
        int ref = table.find(key);
        Value value = ref == NONE ? null : table.heapValue(ref);
        if (value != null && value.isEmptyCollection()) {
            table.remove(ref, key);
            keyspace.changeCheck.reported(this, key, null);
        }
    }

    /** Opens a key's string for editing in place, as {@link #edit} opens a collection. */
    public @Nullable StringValue editString(Bytes key) {
        int ref = find(key, Access.WRITE);
        if (ref == NONE || !table.holdsString(ref)) {
            return edit(key, StringValue.class);
        }
        StringValue string = new StringValue(stringOf(ref));
        store(key, string, KEEP_TTL);
        keyspace.changeCheck.mayChange(this, key, string);
        return string;
    }

    /**
     * Sets or removes the expire time of an existing key. The caller must then call {@link
     * #changed}.
     */
    public void setExpireAt(Bytes key, long expireAt) {
        int ref = table.find(key);
        beforeChange(ref);
        table.setExpireAt(ref, key, expireAt);
        updateLocalExpires(key, expireAt);
        keyspace.changeCheck.mustReport(this, key);
    }

    /** Resets the LRU or LFU data of a key that is about to be replaced, if it exists. */
    public void resetLruLfu(Bytes key) {
        int ref = table.find(key);
        if (ref != NONE) {
            initLruLfu(ref, key);
        }
    }

    /**
     * Sets the LRU or LFU data of a key that was just stored. Either may be {@link LruLfu#UNKNOWN}.
     */
    public void restoreLruLfu(Bytes key, long idleSeconds, int frequency) {
        if (idleSeconds != LruLfu.UNKNOWN || frequency != LruLfu.UNKNOWN) {
            int ref = table.find(key);
            table.setLruLfu(ref, lruLfu.restored(table.lruLfu(ref), idleSeconds, frequency));
        }
    }

    /** Deletes a key, reports that as {@link KeyEvent#DEL}, and tells whether there was one. */
    public boolean delete(Bytes key) {
        int ref = find(key, Access.WRITE);
        if (ref != NONE) {
            keyspace.changeCount++;
            remove(ref, key, KeyEvent.DEL);
        }
        return ref != NONE;
    }

    /**
     * Copies an existing key's value and expire time to another key. The caller must then call
     * {@link #changed} for the target.
     */
    public void copy(Bytes key, Database target, Bytes targetKey) {
        int ref = table.find(key);
        Value value = table.value(ref);
        target.receive(targetKey, value == null ? null : value.copy(), this, ref);
    }

    /**
     * Moves an existing key's value and expire time to another key, without copying a large value.
     * The caller must then call {@link #changed} for both keys.
     */
    public void move(Bytes key, Database target, Bytes targetKey) {
        int ref = table.find(key);
        beforeChange(ref);
        target.receive(targetKey, table.value(ref), this, ref);
        table.remove(ref, key);
        updateLocalExpires(key, NEVER);
        keyspace.changeCheck.mustReport(this, key);
    }

    /** Stores the target of a copy or a move. It counts as a new key even if it overwrites one. */
    private void receive(Bytes key, @Nullable Value value, Database source, int sourceRef) {
        int old = findToChange(key);
        long expireAt = source.table.expireAt(sourceRef);
        int ref =
                value == null
                        ? putString(old, key, source.stringOf(sourceRef), expireAt)
                        : putValue(old, key, value, expireAt);
        stored(NONE, ref, key);
        updateLocalExpires(key, expireAt);
        keyspace.changeCheck.mustReport(this, key);
    }

    /**
     * Reports one change to a key: counts it, so that the command is propagated, updates the memory
     * count, and notifies the observers. A collection that is now empty is deleted.
     */
    public void changed(Bytes key, KeyEvent event) {
        changed(key, event, 1);
    }

    /**
     * Reports a change as {@link #changed(Bytes, KeyEvent)} does, counting {@code changeCount}
     * changes.
     */
    public void changed(Bytes key, KeyEvent event, long changeCount) {
        keyspace.changeCount += changeCount;
        int ref = table.find(key);
        Value value = ref == NONE ? null : table.heapValue(ref);
        if (value != null) {
            table.recount(ref, value);
        }
        keyspace.changeCheck.reported(this, key, value);
        notifyChanged(key, event);
        if (value != null && value.isEmptyCollection()) {
            remove(ref, key, KeyEvent.DEL);
        }
    }

    /**
     * Reports a change to a collection's metadata, such as a stream's pending entries. It is
     * counted, but no observer is notified, so WATCH and blocked clients do not see it.
     */
    public void changedQuietly(Bytes key, long changeCount) {
        keyspace.changeCount += changeCount;
        int ref = table.find(key);
        Value value = valueOf(ref, Value.class);
        table.recount(ref, value);
        keyspace.changeCheck.reported(this, key, value);
    }

    /** Removes every key. */
    public void flush() {
        KeyTable empty = new KeyTable(keyspace.hasher, keyspace.budget);
        for (KeyObserver observer : keyspace.observers) {
            observer.beforeFlush(this);
        }
        keyspace.changeCount += size();
        keyspace.inlineQueue.forget(table);
        if (table.snapshotPart == null) {
            table.close();
        } else {
            table.snapshotPart.orphaned = true;
        }
        table = empty;
    }

    /** Exchanges all keys with another database. Clients stay with the number that they chose. */
    public void swapWith(Database other) {
        KeyTable mine = table;
        table = other.table;
        other.table = mine;
        keyspace.changeCount++;
        for (KeyObserver observer : keyspace.observers) {
            observer.swapped(this, other);
        }
    }

    /**
     * Visits about {@code count} keys as {@link HashIndex#scan} does, skipping the expired ones.
     * The visitor may keep the keys, and may only {@linkplain Access#PEEK peek}.
     */
    public long scan(long cursor, long count, Consumer<Bytes> visitor) {
        return table.index.scan(
                cursor,
                count,
                ref -> {
                    if (!hasExpired(ref)) {
                        visitor.accept(table.key(ref));
                    }
                });
    }

    public @Nullable Bytes randomKey() {
        for (int tries = 0; size() > 0; tries++) {
            int ref = table.index.random(keyspace.random);
            // While expired keys are kept, every key may be expired. After enough tries, return one
            // anyway.
            if (!hasExpired(ref) || (expiry.keepsExpiredKeys() && tries == MAX_RANDOM_TRIES)) {
                return table.key(ref);
            }
            keyspace.lazyExpiry.expireIfAllowed(this, ref, table.key(ref), Access.INSPECT);
        }
        return null;
    }

    /** Estimates the average TTL of the keys that have one, for INFO. */
    public long averageTtlMillis() {
        return table.expires.averageTtlMillis(keyspace.clock.millis());
    }

    /** Returns the keys whose expire times a writable replica's own clients set. */
    public List<Bytes> localExpireKeys() {
        return table.localExpires == null ? List.of() : table.localExpires.keys();
    }

    /** Restores a loaded key to {@link #localExpireKeys}, if it is there and has an expire time. */
    public void markExpireLocal(Bytes key) {
        int ref = table.find(key);
        if (ref != NONE) {
            table.setLocalExpireAt(key, table.expireAt(ref));
        }
    }

    private int find(Bytes key, Access access) {
        int ref = table.find(key);
        if (ref != NONE && hasExpired(ref)) {
            keyspace.lazyExpiry.expireIfAllowed(this, ref, key, access);
            ref = NONE;
        }
        if (ref != NONE
                && keyspace.touchesKeys
                && (access == Access.READ || access == Access.WRITE)) {
            table.setLruLfu(ref, lruLfu.touch(table.lruLfu(ref), key.hash(keyspace.hasher)));
        }
        if (access != Access.WRITE && access != Access.PEEK) {
            countRead(key, ref != NONE, access);
        }
        return ref;
    }

    private void countRead(Bytes key, boolean hit, Access access) {
        if (hit) {
            keyspace.statistics.hits++;
        } else {
            keyspace.statistics.misses++;
            if (access != Access.INSPECT_QUIETLY) {
                for (KeyObserver observer : keyspace.observers) {
                    observer.missed(this, key);
                }
            }
        }
    }

    private int findToChange(Bytes key) {
        int ref = find(key, Access.WRITE);
        if (ref != NONE) {
            beforeChange(ref);
        }
        return ref;
    }

    private void beforeChange(int ref) {
        if (keyspace.snapshot != null) {
            keyspace.snapshot.saveIfUnsaved(table, ref);
        }
    }

    private int putString(int ref, Bytes key, Bytes string, long expireAt) {
        // The table would overwrite a long string's array in place, and a snapshot may be reading
        // it.
        return keyspace.snapshot != null && string.length() > EntryHeader.MAX_STRING_BYTES
                ? table.putValue(ref, key, new StringValue(string), expireAt)
                : table.putString(ref, key, string, expireAt);
    }

    private int putValue(int ref, Bytes key, Value value, long expireAt) {
        if (value.type() != Type.STRING) {
            keyspace.inlineQueue.add(table, key.hash(keyspace.hasher));
        }
        return table.putValue(ref, key, value, expireAt);
    }

    /**
     * Turns an inline collection into a heap object, so that all lookups in this command share it.
     */
    private void materialize(int ref, Bytes key) {
        if (table.inlineKind(ref) != null) {
            keyspace.inlineQueue.add(table, key.hash(keyspace.hasher));
            table.materialize(ref);
        }
    }

    private void stored(int oldRef, int ref, Bytes key) {
        if (oldRef == NONE) {
            initLruLfu(ref, key);
            for (KeyObserver observer : keyspace.observers) {
                observer.added(this, key);
            }
        }
    }

    private long resolve(long expireAt, int ref) {
        if (expireAt != KEEP_TTL) {
            return expireAt;
        }
        return ref == NONE ? NEVER : table.expireAt(ref);
    }

    boolean hasExpired(int ref) {
        long expireAt = table.expireAt(ref);
        return expireAt != NEVER && expireAt < expiry.millis();
    }

    /** Deletes an entry and notifies the observers, without counting that as a command's change. */
    void remove(int ref, Bytes key, KeyEvent event) {
        beforeChange(ref);
        table.remove(ref, key);
        updateLocalExpires(key, NEVER);
        keyspace.changeCheck.reported(this, key, null);
        notifyChanged(key, event);
    }

    private void notifyChanged(Bytes key, KeyEvent event) {
        for (KeyObserver observer : keyspace.observers) {
            observer.changed(this, key, event);
        }
    }

    /** On a replica, keeps track of which expire times its own clients set. */
    private void updateLocalExpires(Bytes key, long expireAt) {
        if (expiry.isReplica() && expireAt != KEEP_TTL) {
            table.setLocalExpireAt(key, expiry.isLocalWrite() ? expireAt : NEVER);
        }
    }

    private void initLruLfu(int ref, Bytes key) {
        table.setLruLfu(ref, lruLfu.initial(key.hash(keyspace.hasher)));
    }

    private Bytes stringOf(int ref) {
        return keyspace.strings.read(table, ref);
    }

    private <T extends Value> T valueOf(int ref, Class<T> type) {
        Value value = table.value(ref);
        if (value == null || !type.isInstance(value)) {
            throw new WrongTypeException();
        }
        return type.cast(value);
    }
}
