package dev.aeloop.transport;

import java.io.IOException;
import java.nio.ByteBuffer;

/** What a connection's bytes pass through: a back end's sockets, or TLS on top of one. */
public interface SocketIo {
    /** What {@link #receive} returns at the end of the input. */
    int END = -1;

    /** Returns the count of bytes taken from a connection: 0 if none are there, or {@link #END}. */
    int receive(int socket, ByteBuffer into) throws IOException;

    /** Returns the count of bytes given to a connection, which is 0 if it has no room. */
    int send(int socket, ByteBuffer from) throws IOException;
}
