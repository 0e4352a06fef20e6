package dev.aeloop.server.dispatch.propagation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class DumpPropagationTest {
    @Test
    void expireTimesAreAbsoluteAndAMoveIsADeletion() throws IOException {
        var sink = new RecordingSink();
        String payload;
        try (var server = new LocalServer(new ManualTime());
                var target = new LocalServer(new ManualTime())) {
            RespClient client = server.client;
            client.ok("SET", "a", "v");
            payload = client.call("DUMP", "a").text();
            server.inside(core -> core.propagator().attach(sink, PropagationTarget.AOF));
            client.ok("RESTORE", "b", "0", payload);
            client.ok("RESTORE", "c", "5", payload, "IDLETIME", "9");
            client.ok("RESTORE", "a", "1", payload, "ABSTTL", "REPLACE");
            client.ok("RESTORE", "a", "1", payload, "ABSTTL");
            String port = target.client.info("tcp_port");
            client.ok("MIGRATE", Loopback.HOST, port, "b", "0", "9000", "COPY");
            client.call("MIGRATE", Loopback.HOST, port, "", "0", "9000", "KEYS", "a", "b", "c");
        }
        assertThat(sink.commands())
                .containsExactly(
                        "SELECT 0",
                        "RESTORE b 0 " + payload,
                        "RESTORE c %d %s IDLETIME 9 ABSTTL"
                                .formatted(ManualTime.START_MILLIS + 5, payload),
                        "DEL a",
                        "DEL c");
    }
}
