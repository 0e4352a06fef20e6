package dev.aeloop.sim;

import dev.aeloop.transport.Transport;
import java.net.SocketAddress;

/** What a simulated descriptor stands for. */
abstract sealed class Endpoint permits StreamEnd, Acceptor, DatagramEnd {
    final SocketAddress localAddress;

    /** {@link Transport#NO_DESCRIPTOR} before a connection is accepted, and after it is closed. */
    int descriptor = Transport.NO_DESCRIPTOR;

    Endpoint(SocketAddress localAddress) {
        this.localAddress = localAddress;
    }

    /** Returns the directions in which a call would not block. */
    abstract int readiness();

    abstract void close();
}
