package dev.aeloop.lua.library;

import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;

/**
 * What decides whether a table is written as an array.
 *
 * @param entries how many keys it has
 * @param lastPosition its greatest key, 0 if it is empty, or -1 if any is not a positive integer
 */
record TableShape(int entries, int lastPosition) {
    static TableShape of(Lua lua, Table table) {
        int entries = 0;
        int last = 0;
        for (int slot = table.nextSlot(0); slot >= 0; slot = table.nextSlot(slot + 1)) {
            entries++;
            if (last >= 0) {
                int position = positionOf(table.keyAt(slot));
                last = position > 0 ? Math.max(last, position) : -1;
            }
        }
        lua.spend(entries + 1L);
        return new TableShape(entries, last);
    }

    private static int positionOf(Object key) {
        return key instanceof Double number && number == number.intValue() ? number.intValue() : 0;
    }

    /** Tells whether the keys run from 1 with no gap. */
    boolean isSequence() {
        return lastPosition == entries;
    }
}
