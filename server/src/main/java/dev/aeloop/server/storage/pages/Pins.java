package dev.aeloop.server.storage.pages;

import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.storage.slab.Slabs;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The blocks that are lent to unsent replies. Such a block is not written, moved or freed until
 * each buffer over it has no bytes remaining.
 */
final class Pins {
    private static final int MIN_SWEEP_COUNT = 32;

    private static final class Pin {
        final List<ByteBuffer> readers = new ArrayList<>(1);

        /** Whether its page has let go of the block, which is then freed when it is unpinned. */
        boolean abandoned;
    }

    private final NativeMemory memory;
    private final Slabs slabs;
    private final Map<Long, Pin> pins = new HashMap<>();
    private int readerCount;

    /** When to sweep next: at twice what the last sweep left, so that lending is amortized O(1). */
    private int sweepCount = MIN_SWEEP_COUNT;

    private long abandonedBytes;

    Pins(NativeMemory memory, Slabs slabs) {
        this.memory = memory;
        this.slabs = slabs;
    }

    /** Counts the blocks that only replies still need. */
    long abandonedBytes() {
        return abandonedBytes;
    }

    ByteBuffer lend(long block, int offset, int length) {
        if (readerCount >= sweepCount) {
            sweep();
        }
        ByteBuffer reader = memory.buffer(block).slice(NativeMemory.offset(block) + offset, length);
        Pin pin = pins.get(block);
        if (pin == null) {
            pin = new Pin();
            pins.put(block, pin);
            slabs.pin(block);
            memory.putInt(block, memory.getInt(block) | PageHeader.PINNED);
        }
        pin.readers.add(reader);
        readerCount++;
        return reader;
    }

    /** Tells whether a reply is still reading a block. */
    boolean holds(long block) {
        return readerCount > 0
                && (memory.getInt(block) & PageHeader.PINNED) != 0
                && isUnsent(block);
    }

    private boolean isUnsent(long block) {
        Pin pin = pins.get(block);
        if (pin != null && unpinIfSent(block, pin)) {
            pins.remove(block);
            return false;
        }
        return pin != null;
    }

    /** Frees a block now, or once its last reply has been sent. */
    void free(long block) {
        Pin pin = holds(block) ? pins.get(block) : null;
        if (pin == null) {
            slabs.free(block);
        } else {
            pin.abandoned = true;
            abandonedBytes += slabs.blockBytes(block);
        }
    }

    /** Unpins every block whose replies have been sent, and tells whether any is left. */
    boolean sweep() {
        if (!pins.isEmpty()) {
            pins.entrySet().removeIf(entry -> unpinIfSent(entry.getKey(), entry.getValue()));
        }
        sweepCount = 2 * readerCount + MIN_SWEEP_COUNT;
        return !pins.isEmpty();
    }

    private boolean unpinIfSent(long block, Pin pin) {
        readerCount -= pin.readers.size();
        pin.readers.removeIf(reader -> !reader.hasRemaining());
        readerCount += pin.readers.size();
        if (!pin.readers.isEmpty()) {
            return false;
        }
        slabs.unpin(block);
        memory.putInt(block, memory.getInt(block) & ~PageHeader.PINNED);
        if (pin.abandoned) {
            abandonedBytes -= slabs.blockBytes(block);
            slabs.free(block);
        }
        return true;
    }
}
