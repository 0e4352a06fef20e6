package dev.aeloop.server.storage.keyspace;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The buffers through which replies read a string. One with no bytes remaining has finished. */
final class ZeroCopyReaders {
    private final List<ByteBuffer> buffers = new ArrayList<>(1);

    /** Doubles with what a sweep leaves, so that adding takes constant time on average. */
    private int sweepSize = 1;

    void add(ByteBuffer buffer) {
        if (buffers.size() >= sweepSize) {
            sweep();
        }
        buffers.add(buffer);
    }

    boolean hasAny() {
        sweep();
        return !buffers.isEmpty();
    }

    private void sweep() {
        buffers.removeIf(buffer -> !buffer.hasRemaining());
        sweepSize = 2 * buffers.size() + 1;
    }
}
