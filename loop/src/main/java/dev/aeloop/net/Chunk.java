package dev.aeloop.net;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A buffer in a queue, whose content lies between its position and its limit. */
final class Chunk {
    /** A borrowed buffer is only read, and never goes to the pool. Any other has an array. */
    final boolean isBorrowed;

    ByteBuffer bytes;

    /** Links the chunk into a queue, or into the pool. */
    @Nullable Chunk next;

    Chunk(int capacity) {
        bytes = ByteBuffer.allocate(capacity).limit(0);
        isBorrowed = false;
    }

    Chunk(ByteBuffer borrowed) {
        bytes = borrowed;
        isBorrowed = true;
    }

    ByteBuffer bytes() {
        return bytes;
    }

    /** Returns how many bytes fit behind the content. */
    int room() {
        return isBorrowed ? 0 : bytes.capacity() - bytes.limit();
    }
}
