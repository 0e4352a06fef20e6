package dev.aeloop.server.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.UnknownHostException;

/** The address on which tests listen and connect. */
public final class Loopback {
    public static final String HOST = "127.0.0.1";
    public static final InetAddress ADDRESS = literal(HOST);

    private Loopback() {}

    public static InetAddress literal(String address) {
        try {
            return InetAddress.getByName(address);
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Listens on a free port, and so keeps others from it. */
    public static ServerSocket occupyPort() throws IOException {
        return new ServerSocket(0, 1, ADDRESS);
    }

    /** Returns a port that was free a moment ago. */
    public static int freePort() throws IOException {
        try (var socket = occupyPort()) {
            return socket.getLocalPort();
        }
    }
}
