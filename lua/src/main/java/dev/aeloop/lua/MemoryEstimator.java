package dev.aeloop.lua;

import dev.aeloop.lua.code.Instruction;
import dev.aeloop.lua.code.Prototype;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Estimates how much memory a state's scripts can still reach. The JVM frees the rest. */
final class MemoryEstimator {
    static final int NUMBER_BYTES = 24;

    /**
     * The size of a slot for a value. It includes a boxed number, since arithmetic does not count
     * its allocations.
     */
    static final int SLOT_BYTES = 4 + NUMBER_BYTES;

    static final int OBJECT_BYTES = 48;
    static final int INSTRUCTION_BYTES = 80;

    /** A shorter string is counted wherever it is found, which is cheaper than remembering it. */
    private static final int MIN_SHARED_LENGTH = 64;

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Deque<Object> unexplored = new ArrayDeque<>();
    private long bytes;

    private MemoryEstimator() {}

    static long bytesReachableFrom(@Nullable Object... roots) {
        var estimator = new MemoryEstimator();
        estimator.addAll(roots);
        while (!estimator.unexplored.isEmpty()) {
            estimator.explore(estimator.unexplored.pop());
        }
        return estimator.bytes;
    }

    private void add(@Nullable Object value) {
        if (value instanceof String text) {
            boolean counts = text.length() < MIN_SHARED_LENGTH || seen.add(text);
            bytes += counts ? OBJECT_BYTES + text.length() : 0;
        } else if (value != null && isObject(value) && seen.add(value)) {
            bytes += OBJECT_BYTES;
            unexplored.push(value);
        }
    }

    private static boolean isObject(Object value) {
        return !(value instanceof Double || value instanceof Boolean);
    }

    private void addAll(@Nullable Object... values) {
        bytes += (long) values.length * SLOT_BYTES;
        for (Object value : values) {
            add(value);
        }
    }

    private void explore(Object value) {
        if (value instanceof Table table) {
            exploreTable(table);
        } else if (value instanceof Cell cell) {
            add(cell.value);
        } else if (value instanceof Closure closure) {
            add(closure.prototype);
            add(closure.environment());
            Arrays.stream(closure.upvalues).forEach(this::add);
        } else if (value instanceof Prototype prototype) {
            explorePrototype(prototype);
        } else if (value instanceof Coroutine coroutine) {
            addAll(coroutine.body, coroutine.top, coroutine.resumer, coroutine.resumersTop);
        } else if (value instanceof LuaFrame frame) {
            addAll(frame.caller, frame.closure);
            addAll(frame.registers);
            addAll(frame.varargs);
            addAll(frame.openValues);
        } else if (value instanceof Args frame) {
            bytes += frame.heldBytes;
            add(frame.caller);
            addAll(frame.values);
        } else if (value instanceof Bound bound) {
            add(bound.kept());
        } else if (value instanceof Object[] values) {
            addAll(values);
        }
    }

    private void explorePrototype(Prototype prototype) {
        add(prototype.source);
        for (Instruction instruction : prototype.code) {
            bytes += INSTRUCTION_BYTES;
            add(instruction.constantB());
            add(instruction.constantC());
            instruction.forEachName(name -> add(name.text()));
        }
    }

    private void exploreTable(Table table) {
        bytes += table.bytes();
        add(table.metatable());
        // The keys that have been removed count too, for as long as the table holds on to them.
        for (int slot = 0; slot < table.slotCount(); slot++) {
            add(slot < table.arrayLength() ? null : table.keyAt(slot));
            add(table.valueAt(slot));
        }
    }
}
