package dev.aeloop.transport;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads and writes a connection's bytes: a back end's sockets, or TLS on top of one. */
public interface SocketIo {
    /** What {@link #receive} returns at the end of the input. */
    int END = -1;

    /** Returns the number of bytes read, 0 if none are available, or {@link #END}. */
    int receive(int socket, ByteBuffer into) throws IOException;

    /** Returns the number of bytes written, or 0 if the socket has no room. */
    int send(int socket, ByteBuffer from) throws IOException;
}
