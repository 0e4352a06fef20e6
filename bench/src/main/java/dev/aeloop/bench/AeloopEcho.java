package dev.aeloop.bench;

import dev.aeloop.Backend;
import dev.aeloop.EventLoop;
import dev.aeloop.net.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** An echo server on aeloop. Its arguments are a port and a back end. */
final class AeloopEcho {
    private AeloopEcho() {}

    public static void main(String[] args) throws IOException {
        AllocationReports.start();
        try (EventLoop loop = EventLoop.open(Backend.named(args[1]))) {
            Listener.open(
                    loop,
                    new InetSocketAddress(
                            InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])),
                    Listener.Options.DEFAULT.backlog(4096),
                    connection -> connection.onData(connection::write));
            loop.run();
        }
    }
}
