package dev.aeloop.server.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.cli.Main;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutOfHeapTest {
    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseSerialGC", "-XX:+UseG1GC"})
    void aFullHeapCostsACommandOrAClientAndTheServerGoesOn(String collector) throws IOException {
        var command = Forked.command(Main.class, "-Xmx16m", "-XX:TieredStopAtLevel=1", collector);
        int port = Loopback.freePort();
        Collections.addAll(
                command, "--bind", Loopback.HOST, "--save", "", "--port", String.valueOf(port));
        try (var server = Program.start(new ProcessBuilder(command))) {
            assertTrue(server.awaitOutput("Ready to accept"), server::output);
            try (var client = RespClient.connect(port)) {
                client.ok("SET", "kept", "value");
                assertThat(client.call("SETRANGE", "kept", "400000000", "x").text())
                        .startsWith("OOM ");

                // Many values leave no room for anything, unlike one huge one that fails.
                fill(client);
                assertThat(client.call("SET", "small", "v").text()).startsWith("OOM ");
                try (var newcomer = RespClient.connect(port)) {
                    assertEquals("value", newcomer.call("GET", "kept").text(), server::output);
                    assertEquals("2", newcomer.info("connected_clients"), server::output);
                    newcomer.ok("FLUSHALL");
                }
                client.ok("SET", "again", "v".repeat(100_000));

                try (var deaf = RespClient.connect(port)) {
                    deaf.sendRaw("GETRANGE again 0 -1\n".repeat(500));
                    assertTrue(server.awaitOutput("out of memory"), server::output);
                }
                assertEquals(100_000, client.call("STRLEN", "again").integer(), server::output);
            }
        }
    }

    @Test
    void garbageDoesNotFillTheLargestHeap() throws IOException {
        var command = Forked.command(Main.class, "-Xms32m", "-Xmx1g", "-Xmn4m", "-XX:+UseSerialGC");
        int port = Loopback.freePort();
        Collections.addAll(
                command, "--bind", Loopback.HOST, "--save", "", "--port", String.valueOf(port));
        try (var server = Program.start(new ProcessBuilder(command))) {
            assertTrue(server.awaitOutput("Ready to accept"), server::output);
            try (var client = RespClient.connect(port)) {
                for (int i = 0; i < 80; i++) {
                    client.call("SETRANGE", "k", "5000000", "x");
                    client.call("DEL", "k");
                }
                // What follows the last collection may stay: 64 MB, and up to three times what
                // that one found alive. When it came depends on the cron.
                Await.untilEquals(
                        true, () -> Long.parseLong(client.info("jvm_heap_used")) < 200 << 20);
            }
        }
    }

    @Test
    void aSnapshotThatIsTooLargeForTheHeapStopsStartUp(@TempDir Path dir) throws IOException {
        try (var large = new LocalServer(TimeSource.SYSTEM, "--dir", dir.toString())) {
            String script =
                    "local v = ('v'):rep(4000) for i = 1, 5000 do redis.call('rpush', i, v) end";
            large.client.call("EVAL", script, "0");
            large.client.ok("SAVE");
        }
        var command =
                Forked.command(
                        Main.class, "-Xmx16m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
        Collections.addAll(
                command,
                "--bind",
                Loopback.HOST,
                "--dir",
                dir.toString(),
                "--port",
                String.valueOf(Loopback.freePort()));
        try (var server = Program.start(new ProcessBuilder(command))) {
            assertThat(server.awaitExit()).isOne();
            assertThat(server.output())
                    .contains("the data does not fit in memory")
                    .doesNotContain("OutOfMemoryError");
        }
    }

    private static void fill(RespClient client) {
        Reply reply;
        int count = 0;
        do {
            reply = client.call("SETRANGE", "k" + count++, "40000", "x");
        } while (reply.type() == Reply.Type.INTEGER && count < 1000);
        assertThat(reply.toString()).startsWith("-OOM ");
    }
}
