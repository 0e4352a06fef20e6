package dev.aeloop.lua.library;

import java.util.Map;
import java.util.WeakHashMap;

/** What {@code tostring} shows of an object. Scripts use it as a key, so no two may be the same. */
final class ObjectAddresses {
    private static final long FIRST = 0x5500_0000_0000L;
    private static final int SPACING = 16;

    private final Map<Object, Long> given = new WeakHashMap<>();
    private long next = FIRST;

    String of(Object value) {
        return "0x" + Long.toHexString(given.computeIfAbsent(value, unused -> next += SPACING));
    }
}
