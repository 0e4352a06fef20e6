package dev.aeloop.lua;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A Lua table. Every access here is raw; use {@link Lua#index} to respect metatables. */
public final class Table {
    static final int BYTES = 80;

    private final Lua lua;
    private final HashPart hashPart = new HashPart();

    /** Holds the keys from 1 to its length, nil or not. */
    private @Nullable Object[] array = Values.NONE;

    private int arrayCount;

    /** No item of the array before this one has a value. */
    private int arrayStart;

    private @Nullable Table metatable;
    private boolean readOnly;

    public Table(Lua lua) {
        this(lua, 0);
    }

    /** Makes a table with room for the keys from 1 to {@code positions}. */
    public Table(Lua lua, int positions) {
        this.lua = lua;
        lua.allocate(BYTES);
        makeRoom(positions);
    }

    public @Nullable Object get(@Nullable Object key) {
        if (key instanceof Double number && number == number.intValue()) {
            return get(number.intValue());
        }
        return key == null ? null : hashPart.get(key);
    }

    public @Nullable Object get(int position) {
        if (position > 0 && position <= array.length) {
            return array[position - 1];
        }
        return hashPart.used() == 0 ? null : hashPart.get((double) position);
    }

    public void set(@Nullable Object key, @Nullable Object value) {
        if (key instanceof Double number && number == number.intValue()) {
            set(number.intValue(), value);
            return;
        }
        setField(checkAssignable(key), value);
    }

    public void set(int position, @Nullable Object value) {
        checkWritable();
        if (position == array.length + 1 && value != null && get(position) == null) {
            outgrowArray();
        }
        if (position > 0 && position <= array.length) {
            arrayCount += (value == null ? 0 : 1) - (array[position - 1] == null ? 0 : 1);
            array[position - 1] = value;
            arrayStart = Math.min(arrayStart, position - 1);
        } else {
            setField((double) position, value);
        }
    }

    /** Adds a builtin. */
    public Table define(String name, Builtin function) {
        set(name, function);
        return this;
    }

    private void setField(Object key, @Nullable Object value) {
        int found = hashPart.find(key);
        if (found >= 0) {
            hashPart.setValue(found, value);
        } else if (value != null) {
            hashPart.add(lua, key, value);
        }
    }

    /**
     * Grows the array part, or moves a sparse one into the hash part. Otherwise a queue that is
     * emptied from the front would double its array for ever.
     */
    private void outgrowArray() {
        if (arrayCount * 4L < array.length) {
            // A limit may end the script here, but not with half of the values moved.
            hashPart.reserve(lua, arrayCount);
            for (int i = 0; i < array.length; i++) {
                if (array[i] != null) {
                    hashPart.putReserved((double) (i + 1), array[i]);
                }
            }
            array = Values.NONE;
            arrayCount = 0;
            arrayStart = 0;
            return;
        }
        do {
            makeRoom(Math.max(array.length * 2, 4));
        } while (get(array.length + 1) != null && arrayCount * 2L >= array.length);
        hashPart.shrink(lua);
    }

    /**
     * Extends the array part, and moves into it the keys of the hash part that now belong there.
     */
    void makeRoom(int positions) {
        int before = array.length;
        if (positions <= before) {
            return;
        }
        lua.allocate((long) (positions - before) * MemoryEstimator.SLOT_BYTES);
        array = Arrays.copyOf(array, positions);
        for (int i = before; i < positions && hashPart.used() > 0; i++) {
            int found = hashPart.find((double) (i + 1));
            if (found >= 0 && hashPart.value(found) != null) {
                array[i] = hashPart.value(found);
                arrayCount++;
                hashPart.setValue(found, null);
            }
        }
    }

    /** Returns Lua's {@code #table}: a position that has a value while the next has none, or 0. */
    public int length() {
        int filled = 0;
        int empty = array.length;
        if (empty == 0 || array[empty - 1] != null) {
            filled = empty++;
            while (get(empty) != null) {
                lua.spend(1);
                filled = empty;
                empty = empty < Integer.MAX_VALUE / 2 ? empty * 2 : empty + 1;
            }
        }
        while (empty - filled > 1) {
            int middle = (filled + empty) >>> 1;
            if (get(middle) == null) {
                empty = middle;
            } else {
                filled = middle;
            }
        }
        return filled;
    }

    /** Returns the first slot from {@code slot} on that has a value, or -1. Slots start at 0. */
    public int nextSlot(int slot) {
        if (slot < array.length && arrayCount > 0) {
            int found = nextInArray(slot);
            if (found < array.length) {
                return found;
            }
        }
        int found = hashPart.next(lua, Math.max(slot - array.length, 0));
        return found < 0 ? -1 : array.length + found;
    }

    /**
     * Finds the next array slot with a value. It remembers the gap at the front, which {@code
     * next(queue)} would otherwise scan on every call.
     */
    private int nextInArray(int slot) {
        int from = Math.max(slot, arrayStart);
        int found = from;
        while (found < array.length && array[found] == null) {
            found++;
        }
        if (from == arrayStart) {
            arrayStart = found;
        }
        lua.spend(found - from);
        return found;
    }

    int slotCount() {
        return array.length + hashPart.used();
    }

    /** Returns a key's slot, or -1. A removed key keeps its slot until another key is added. */
    public int slotOf(Object key) {
        boolean isPosition = key instanceof Double number && number == number.intValue();
        int position = isPosition ? ((Double) key).intValue() : 0;
        if (position > 0 && position <= array.length) {
            return position - 1;
        }
        int found = hashPart.find(isPosition ? (Object) (double) position : key);
        return found < 0 ? -1 : array.length + found;
    }

    /** Returns the key in a slot that {@link #nextSlot} has found. */
    public Object keyAt(int slot) {
        return slot < array.length ? (Object) (slot + 1.0) : hashPart.key(slot - array.length);
    }

    /** Returns the value in a slot that {@link #nextSlot} has found. */
    public @Nullable Object valueAt(int slot) {
        return slot < array.length ? array[slot] : hashPart.value(slot - array.length);
    }

    public @Nullable Table metatable() {
        return metatable;
    }

    public void setMetatable(@Nullable Table metatable) {
        checkWritable();
        this.metatable = metatable;
    }

    public boolean isReadOnly() {
        return readOnly;
    }

    /**
     * Makes the table read-only or writable. A read-only table also refuses raw writes and a new
     * metatable.
     */
    public void setReadOnly(boolean readOnly) {
        this.readOnly = readOnly;
    }

    /** Returns the key, or throws if the table is read-only or the key is nil or NaN. */
    Object checkAssignable(@Nullable Object key) {
        checkWritable();
        if (key == null || (key instanceof Double number && number.isNaN())) {
            throw lua.error("table index is " + (key == null ? "nil" : "NaN"));
        }
        return key;
    }

    private void checkWritable() {
        if (readOnly) {
            throw lua.error("Attempt to modify a readonly table");
        }
    }

    int arrayLength() {
        return array.length;
    }

    long bytes() {
        return BYTES + (long) array.length * MemoryEstimator.SLOT_BYTES + hashPart.bytes();
    }
}
