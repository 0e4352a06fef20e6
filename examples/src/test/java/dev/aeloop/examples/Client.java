package dev.aeloop.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.Simulation;
import dev.aeloop.net.Connection;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;

/** A client in a simulation, which keeps all that it receives. */
final class Client {
    final Connection connection;
    private final StringBuilder received = new StringBuilder();

    /** Connects, which takes one virtual second. */
    Client(Simulation simulation, SocketAddress address) {
        var attempt = Connection.connect(simulation.loop(), address, Duration.ofSeconds(1));
        simulation.runFor(Duration.ofSeconds(1));
        connection = attempt.join();
        connection.onData(bytes -> received.append(ISO_8859_1.decode(bytes)));
    }

    void send(String text) {
        connection.write(text.getBytes(UTF_8));
    }

    /** Decodes only now, since a read may end in the middle of a character. */
    String text() {
        return new String(received.toString().getBytes(ISO_8859_1), UTF_8);
    }

    List<String> lines() {
        return text().lines().toList();
    }
}
