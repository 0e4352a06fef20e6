package dev.aeloop.server.dispatch.client;

import dev.aeloop.net.Connection;
import dev.aeloop.server.base.resp.RespWriter;
import java.nio.ByteBuffer;

/** What joins a client to whoever sends its requests. The methods are {@link Connection}'s. */
public interface Link extends RespWriter.Output {
    /** Is for a client inside the server, whose caller takes each reply itself. */
    Link NONE = new Link() {};

    @Override
    default boolean write(byte[] bytes, int offset, int length) {
        return true;
    }

    /** A link that cannot keep the buffer copies it at once. */
    @Override
    @SuppressWarnings("ByteBufferBackingArray") // The offset is counted.
    default boolean lend(ByteBuffer bytes) {
        int start = bytes.arrayOffset() + bytes.position();
        boolean hasRoom = write(bytes.array(), start, bytes.remaining());
        bytes.position(bytes.limit());
        return hasRoom;
    }

    default void holdOutput(boolean hold) {}

    default void redeliver() {}

    default void pauseReading() {}

    default void resumeReading() {}

    default void closeAfterFlush() {}

    default void close() {}

    default boolean isOpen() {
        return true;
    }

    default long queuedBytes() {
        return 0;
    }

    default int unreadBytes() {
        return 0;
    }

    default void setInputLimit(int bytes) {}

    default int descriptorNumber() {
        return -1;
    }

    default boolean isUnixSocket() {
        return false;
    }

    default boolean isLocal() {
        return true;
    }

    default String remoteAddress() {
        return "";
    }

    default String localAddress() {
        return "";
    }
}
