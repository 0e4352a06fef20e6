package dev.aeloop.uring;

import dev.aeloop.sys.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The buffers that the kernel receives into, for all connections. A filled one waits in its
 * socket's queue until it has been read, and then goes back to the kernel.
 */
final class ReceiveBuffers {
    static final int NONE = -1;
    static final int BUFFER_BYTES = 16 * 1024;

    private static final int COUNT = 256;

    /** Staggers the buffers, or else short messages would all compete for a few cache sets. */
    private static final int STRIDE_BYTES = BUFFER_BYTES + 1024 + 64;

    private static final int REGISTER_PBUF_RING = 22;
    private static final int REGISTRATION_BYTES = 40;
    private static final int REGISTRATION_ENTRIES = 8;
    private static final int ENTRY_BYTES = 16;
    private static final int ENTRY_LEN = 8;
    private static final int ENTRY_BID = 12;

    /** The ring's tail lies in the spare field of its first entry. */
    private static final int RING_TAIL = 14;

    private final long entries;
    private final long memory;
    private final ByteBuffer view;
    private final int[] starts = new int[COUNT];
    private final int[] ends = new int[COUNT];
    private final int[] successors = new int[COUNT];
    private int tail;

    ReceiveBuffers(Ring ring) throws IOException {
        entries = ring.pages.allocate((long) COUNT * ENTRY_BYTES);
        memory = ring.pages.allocate((long) COUNT * STRIDE_BYTES + REGISTRATION_BYTES);
        view = Memory.view(memory, COUNT * STRIDE_BYTES);
        long registration = memory + view.capacity();
        Memory.putLong(registration, entries);
        Memory.putInt(registration + REGISTRATION_ENTRIES, COUNT);
        ring.register(REGISTER_PBUF_RING, registration, 1);
        for (int id = 0; id < COUNT; id++) {
            recycle(id);
        }
    }

    void recycle(int id) {
        long entry = entries + (long) (tail++ & (COUNT - 1)) * ENTRY_BYTES;
        Memory.putLong(entry, memory + (long) id * STRIDE_BYTES);
        Memory.putInt(entry + ENTRY_LEN, BUFFER_BYTES);
        Memory.putShort(entry + ENTRY_BID, id);
        Memory.putShort(entries + RING_TAIL, tail);
    }

    /** Adds a filled buffer to the end of a socket's queue. */
    void append(Watch watch, int id, int length) {
        starts[id] = id * STRIDE_BYTES;
        ends[id] = starts[id] + length;
        successors[id] = NONE;
        if (watch.firstBuffer == NONE) {
            watch.firstBuffer = id;
        } else {
            successors[watch.lastBuffer] = id;
        }
        watch.lastBuffer = id;
    }

    /** Takes as much of a socket's queue as fits, and returns how much that is. */
    int take(Watch watch, ByteBuffer into) {
        int before = into.position();
        while (watch.firstBuffer != NONE && into.hasRemaining()) {
            int id = watch.firstBuffer;
            int count = Math.min(ends[id] - starts[id], into.remaining());
            into.put(into.position(), view, starts[id], count).position(into.position() + count);
            starts[id] += count;
            if (starts[id] == ends[id]) {
                dropFirst(watch);
            }
        }
        return into.position() - before;
    }

    void discard(Watch watch) {
        while (watch.firstBuffer != NONE) {
            dropFirst(watch);
        }
    }

    private void dropFirst(Watch watch) {
        recycle(watch.firstBuffer);
        watch.firstBuffer = successors[watch.firstBuffer];
    }
}
