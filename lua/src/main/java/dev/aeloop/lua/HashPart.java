package dev.aeloop.lua;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** The hash part of a table: every key that is not in its array part, in insertion order. */
final class HashPart {
    /** Up to this many keys, a linear search is faster than hashing. */
    private static final int MAX_UNINDEXED = 8;

    private static final int BYTES_PER_SLOT = 8;
    private static final int INDEX_BYTES_PER_KEY = 64;

    /**
     * Alternating keys and values. A removed key stays, with a nil value, so that a traversal can
     * continue.
     */
    private @Nullable Object[] slots = Values.NONE;

    private @Nullable KeyIndex index;
    private int used;
    private int live;

    /** No key before this one has a value. */
    private int start;

    /** Returns a key's number, or -1. */
    int find(Object key) {
        if (index != null) {
            return index.find(key);
        }
        for (int i = 0; i < used; i++) {
            if (key.equals(slots[2 * i])) {
                return i;
            }
        }
        return -1;
    }

    @Nullable Object get(Object key) {
        int found = find(key);
        return found < 0 ? null : value(found);
    }

    /** Counts the keys, the removed ones included. */
    int used() {
        return used;
    }

    Object key(int number) {
        return requireNonNull(slots[2 * number]);
    }

    @Nullable Object value(int number) {
        return slots[2 * number + 1];
    }

    void setValue(int number, @Nullable Object value) {
        live += (value == null ? 0 : 1) - (value(number) == null ? 0 : 1);
        slots[2 * number + 1] = value;
        start = Math.min(start, number);
    }

    /** Returns the first number from this one on whose key has a value, or -1. */
    int next(Lua lua, int number) {
        int from = Math.max(number, start);
        int found = from;
        while (found < used && value(found) == null) {
            found++;
        }
        if (from == start) {
            start = found;
        }
        lua.spend(found - from);
        return found < used ? found : -1;
    }

    /** Adds a key that {@link #find} did not find. */
    void add(Lua lua, Object key, Object value) {
        reserve(lua, 1);
        append(key, value);
    }

    /** Makes room for so many more keys, and counts their memory. */
    void reserve(Lua lua, int keys) {
        if (2 * (used + keys) > slots.length) {
            rebuild(lua, keys);
        }
        lua.allocate((long) keys * bytesPerKey());
    }

    /** Sets a key for which room has been reserved. */
    void putReserved(Object key, Object value) {
        int found = find(key);
        if (found >= 0) {
            setValue(found, value);
        } else {
            append(key, value);
        }
    }

    /** Drops the removed keys, if they are more than half. */
    void shrink(Lua lua) {
        if (live < used / 2) {
            rebuild(lua, 0);
        }
    }

    private void append(Object key, Object value) {
        if (index != null) {
            index.put(key, used);
        }
        slots[2 * used] = key;
        setValue(used++, value);
    }

    private void rebuild(Lua lua, int moreKeys) {
        @Nullable Object[] old = slots;
        int capacity = Math.max(live + Math.max(live, moreKeys), 4);
        lua.allocate((long) capacity * BYTES_PER_SLOT + (long) live * INDEX_BYTES_PER_KEY);
        KeyIndex newIndex = capacity > MAX_UNINDEXED ? new KeyIndex() : null;
        slots = new Object[2 * capacity];
        index = newIndex;
        used = 0;
        live = 0;
        start = 0;
        for (int i = 0; i < old.length; i += 2) {
            Object value = old[i + 1];
            if (value != null) {
                append(requireNonNull(old[i]), value);
            }
        }
    }

    long bytes() {
        return slots.length / 2L * BYTES_PER_SLOT + (long) used * bytesPerKey();
    }

    private int bytesPerKey() {
        return 2 * MemoryEstimator.NUMBER_BYTES + (index == null ? 0 : INDEX_BYTES_PER_KEY);
    }
}
