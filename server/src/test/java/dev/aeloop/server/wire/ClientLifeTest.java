package dev.aeloop.server.wire;

import static dev.aeloop.server.testing.RespClient.encode;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.Server;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Backwards;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How clients are let in, kept waiting and let go. */
class ClientLifeTest {
    private static final String LARGE_VALUE = "v".repeat(1 << 18);

    /** So many large replies are more than the kernel's socket buffers hold. */
    private static final int LARGE_REPLIES = 100;

    private final List<AutoCloseable> opened = new ArrayList<>();
    private Server server;

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : Backwards.of(opened)) {
            each.close();
        }
    }

    @Test
    void aHalfClosedClientGetsEveryReply() throws IOException {
        start(Server.builder());
        var client = connect();
        client.ok("SET", "large", LARGE_VALUE);

        client.sendRaw(
                encode("GET", "large").repeat(LARGE_REPLIES)
                        + encode("INCR", "n")
                        + "*1\r\n$4\r\nPI");
        client.halfClose();

        readLargeReplies(client);
        assertThat(client.read(2)).containsExactly(":1", "closed");
    }

    @Test
    void aClientThatDoesNotReadStallsNobodyAndLosesNothing() throws IOException {
        start(Server.builder());
        var slow = connect();
        var other = connect();
        slow.ok("SET", "large", LARGE_VALUE);

        slow.sendRaw(encode("GET", "large").repeat(LARGE_REPLIES));
        for (int i = 1; i <= 100; i++) {
            assertEquals(i, other.call("INCR", "n").integer());
        }
        slow.send("ECHO", "last");

        readLargeReplies(slow);
        assertEquals(Reply.bulk("last"), slow.read());
    }

    @Test
    void aQueuedReplyKeepsTheValueThatWasRead() throws IOException {
        start(Server.builder());
        var client = connect();
        client.ok("SET", "large", LARGE_VALUE);

        client.sendRaw(
                encode("GET", "large").repeat(LARGE_REPLIES)
                        + encode("SETRANGE", "large", "0", "x"));

        readLargeReplies(client);
        assertEquals(LARGE_VALUE.length(), client.read().integer());
    }

    @Test
    void clientsThatVanishAreForgotten() throws IOException {
        start(Server.builder());
        var other = connect();
        other.ok("SET", "large", LARGE_VALUE);

        for (String lastWords :
                List.of(
                        "",
                        "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$2\r\nv",
                        encode("GET", "large").repeat(LARGE_REPLIES))) {
            try (var client = RespClient.connect(server.port())) {
                client.call("PING");
                client.sendRaw(lastWords);
            }
        }

        Await.untilEquals("1", () -> other.info("connected_clients"));
        assertEquals(0, other.call("EXISTS", "k").integer());
    }

    @Test
    void timeoutClosesAnIdleClientAndSparesABusyOne() throws IOException {
        start(Server.builder().directive("timeout", "2"));
        var busy = connect();
        busy.call("PING");
        long startNanos = System.nanoTime();
        var idle = connect();
        idle.call("PING");

        Await.untilEquals("1", () -> busy.info("connected_clients"));

        assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
                .isGreaterThan(Duration.ofMillis(1900));
        assertEquals(Reply.CLOSED, idle.read());
    }

    @Test
    void maxclientsCountsClientsAndNotDescriptors(@TempDir Path folder) throws IOException {
        Path file = Files.createFile(folder.resolve("ballast"));
        start(Server.builder().directive("maxclients", "3"));
        var first = connect();
        first.call("PING");
        for (int i = 0; i < 2_000; i++) {
            opened.add(FileChannel.open(file));
        }

        assertAdmitted(connect());
        var third = assertAdmitted(connect());
        assertRefused(connect());
        assertEquals("1", first.info("rejected_connections"));

        third.close();
        Await.untilEquals("2", () -> first.info("connected_clients"));
        assertAdmitted(connect());
    }

    @Test
    void configSetRaisesAndLowersMaxclients() throws IOException {
        start(Server.builder().directive("maxclients", "1"));
        var first = assertAdmitted(connect());
        assertRefused(connect());

        first.ok("CONFIG", "SET", "maxclients", "300");
        for (int count = 2; count <= 300; count++) {
            assertAdmitted(connect());
        }
        assertRefused(connect());

        first.ok("CONFIG", "SET", "maxclients", "1");
        assertRefused(connect());
        assertEquals("300", first.info("connected_clients"));
    }

    private void start(Server.Builder builder) throws IOException {
        server = builder.start();
        opened.add(server);
    }

    private RespClient connect() {
        var client = RespClient.connect(server.port());
        opened.add(client);
        return client;
    }

    private static void readLargeReplies(RespClient client) {
        for (int i = 0; i < LARGE_REPLIES; i++) {
            assertTrue(LARGE_VALUE.equals(client.read().text()), "reply " + i);
        }
    }

    private static RespClient assertAdmitted(RespClient client) {
        assertEquals("+PONG", client.call("PING").toString());
        return client;
    }

    private static void assertRefused(RespClient client) {
        assertThat(client.read(2)).containsExactly("-ERR max number of clients reached", "closed");
    }
}
