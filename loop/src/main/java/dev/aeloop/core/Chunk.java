package dev.aeloop.core;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A buffer in a queue, whose content lies between its position and its limit. */
public final class Chunk {
    /** A borrowed buffer is only read, and never goes to the pool. Any other has an array. */
    public final boolean isBorrowed;

    ByteBuffer bytes;

    /** Links the chunk into a queue, or into the pool. */
    public @Nullable Chunk next;

    Chunk(int capacity) {
        bytes = ByteBuffer.allocate(capacity).limit(0);
        isBorrowed = false;
    }

    public Chunk(ByteBuffer borrowed) {
        bytes = borrowed;
        isBorrowed = true;
    }

    public ByteBuffer bytes() {
        return bytes;
    }

    /** Returns how many bytes fit behind the content. */
    public int room() {
        return isBorrowed ? 0 : bytes.capacity() - bytes.limit();
    }
}
