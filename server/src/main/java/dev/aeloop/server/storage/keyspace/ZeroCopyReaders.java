package dev.aeloop.server.storage.keyspace;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The buffers through which unsent replies read a long string. One with no bytes remaining has been
 * sent.
 */
final class ZeroCopyReaders {
    private final List<ByteBuffer> buffers = new ArrayList<>(1);

    /**
     * The size at which to sweep next: twice what the last sweep left, so adding is amortized O(1).
     */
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
