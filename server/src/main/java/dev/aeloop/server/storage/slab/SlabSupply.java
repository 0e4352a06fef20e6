package dev.aeloop.server.storage.slab;

import dev.aeloop.server.base.bytes.Arithmetic;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Takes memory for slabs from the system, and gives it back. It holds a little in reserve, so that
 * when the system refuses more, that is known before a command has changed anything.
 */
final class SlabSupply {
    /** One for entries and one for pages, since a small write may need a new slab of each. */
    static final int SPARE_SLABS = 2;

    private final Budget budget;
    private final Deque<SlabMemory> spare = new ArrayDeque<>();

    SlabSupply(Budget budget) {
        this.budget = budget;
    }

    SlabMemory take(int size) {
        budget.requireSlab(size);
        SlabMemory memory = size == Slab.MAX_BYTES && !spare.isEmpty() ? pop() : obtain(size);
        budget.count(size);
        return memory;
    }

    void give(SlabMemory memory) {
        int size = memory.buffer().capacity();
        budget.count(-size);
        if (size == Slab.MAX_BYTES && spare.size() < usualSpareCount()) {
            push(memory);
        } else {
            memory.free();
        }
    }

    void reserve(long bytes) {
        budget.requireRoom(bytes);
        long wanted = usualSpareCount();
        if (bytes > Slab.MAX_BYTES / 2) {
            wanted += Arithmetic.ceilDiv(bytes, Slab.MAX_BYTES);
        }
        while (spare.size() < wanted) {
            push(obtain(Slab.MAX_BYTES));
        }
    }

    /** Frees one slab that was reserved and not needed, and tells whether there was one. */
    boolean trim() {
        boolean hasSurplus = spare.size() > usualSpareCount();
        if (hasSurplus) {
            pop().free();
        }
        return hasSurplus;
    }

    void close() {
        while (!spare.isEmpty()) {
            pop().free();
        }
    }

    /** A small server holds none, since it would be most of its memory. */
    private int usualSpareCount() {
        return budget.usedBytes() < Budget.MIN_BYTES ? 0 : SPARE_SLABS;
    }

    private void push(SlabMemory memory) {
        spare.push(memory);
        budget.spareBytes += Slab.MAX_BYTES;
    }

    private SlabMemory pop() {
        budget.spareBytes -= Slab.MAX_BYTES;
        return spare.pop();
    }

    private SlabMemory obtain(int size) {
        try {
            return new SlabMemory(size);
        } catch (OutOfMemoryError e) {
            budget.systemRefused();
            throw new OutOfNativeMemoryError("the system has no more: " + e.getMessage(), size);
        }
    }
}
