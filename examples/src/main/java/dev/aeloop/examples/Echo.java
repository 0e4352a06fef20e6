package dev.aeloop.examples;

import static java.net.InetAddress.getLoopbackAddress;

import dev.aeloop.EventLoop;
import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Sends back what it receives: {@code bin/example Echo 7000}. */
final class Echo {
    public static void main(String[] args) throws IOException {
        var address = new InetSocketAddress(getLoopbackAddress(), Integer.parseInt(args[0]));
        try (var loop = EventLoop.open()) {
            var listener = Listener.open(loop, address, Echo::serve);
            System.out.println("listening on " + listener.address() + " with " + loop.backend());
            loop.run();
        }
    }

    /** A client that sends and never reads is paused, and so cannot fill our memory. */
    static void serve(Connection client) {
        client.pipeTo(client);
    }
}
