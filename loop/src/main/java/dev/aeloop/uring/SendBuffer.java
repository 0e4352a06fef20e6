package dev.aeloop.uring;

import dev.aeloop.sys.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Holds the bytes of one batch of sends, from the flush until the kernel has copied them. */
final class SendBuffer {
    private static final int BYTES = 512 * 1024;

    private final long memory;
    private final ByteBuffer view;
    private int usedBytes;
    private long batch = 1;

    SendBuffer(Ring ring) throws IOException {
        memory = ring.pages.allocate(BYTES);
        view = Memory.view(memory, BYTES);
    }

    boolean hasRoom(int bytes) {
        return bytes <= BYTES - usedBytes;
    }

    boolean holds(Watch watch) {
        return watch.sendBatch == batch;
    }

    /** Copies a socket's bytes, and returns their address. It must have none in this batch yet. */
    long add(Watch watch, ByteBuffer from) {
        watch.sendBatch = batch;
        watch.sendStart = usedBytes;
        view.put(usedBytes, from, from.position(), from.remaining());
        usedBytes += from.remaining();
        watch.sendEnd = usedBytes;
        from.position(from.limit());
        return memory + watch.sendStart;
    }

    /** Returns a copy of the socket's bytes that follow the first {@code sentBytes}. */
    ByteBuffer rest(Watch watch, int sentBytes) {
        byte[] rest = new byte[watch.sendEnd - watch.sendStart - sentBytes];
        view.get(watch.sendStart + sentBytes, rest);
        return ByteBuffer.wrap(rest);
    }

    void beginBatch() {
        batch++;
        usedBytes = 0;
    }
}
