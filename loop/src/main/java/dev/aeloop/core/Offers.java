package dev.aeloop.core;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * The pool's buffers that data handlers are looking at; several, if ticks are nested. Each will
 * soon hold another socket's bytes, so nothing may go on reading it.
 */
public final class Offers {
    private final ArrayDeque<byte[]> arrays = new ArrayDeque<>();

    Offers() {}

    @SuppressWarnings("ByteBufferBackingArray") // Only its identity is used.
    public void begin(ByteBuffer bytes) {
        arrays.addLast(bytes.array());
    }

    public void end() {
        arrays.removeLast();
    }

    /** Tells whether a buffer may be a view of one. A read-only view hides its array. */
    @SuppressWarnings("ByteBufferBackingArray")
    public boolean mayInclude(ByteBuffer bytes) {
        return bytes.hasArray()
                ? arrays.contains(bytes.array())
                : !bytes.isDirect() && !arrays.isEmpty();
    }
}
