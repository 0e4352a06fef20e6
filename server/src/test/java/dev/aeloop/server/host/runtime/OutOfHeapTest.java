package dev.aeloop.server.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.host.cli.Main;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.Collections;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutOfHeapTest {
    private static final int LARGE_BYTES = 20_000_000;

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseSerialGC", "-XX:+UseG1GC"})
    void aSmallHeapLimitsWhatACommandCopiesAndNotTheData(String collector) throws IOException {
        var command =
                Forked.command(
                        Main.class,
                        "-Xmx16m",
                        "-XX:MaxDirectMemorySize=1g",
                        "-XX:TieredStopAtLevel=1",
                        collector);
        int port = Loopback.freePort();
        Collections.addAll(
                command, "--bind", Loopback.HOST, "--save", "", "--port", String.valueOf(port));
        try (var server = Program.start(new ProcessBuilder(command))) {
            assertTrue(server.awaitOutput("Ready to accept"), server::output);
            try (var client = RespClient.connect(port)) {
                client.call("SETRANGE", "large", String.valueOf(LARGE_BYTES - 1), "x");
                assertThat(client.call("GET", "large").text()).hasSize(LARGE_BYTES);

                Reply copy = client.call("EVAL", "return #redis.call('get', 'large')", "0");
                assertThat(copy.toString()).startsWith("-").contains("memory");

                client.ok("SET", "small", "v");
                assertEquals(LARGE_BYTES, client.call("STRLEN", "large").integer());
            }
        }
    }
}
