package dev.aeloop.server.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.TimeSource;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class OpenFilesLimitTest {
    @Test
    void theLoopStartsAtMaxclientsPlus128AndOnlyGrows() throws IOException {
        try (var server = new LocalServer(TimeSource.SYSTEM, "--maxclients", "100")) {
            assertThat(server.client.info("eventloop_capacity")).isEqualTo("228");
            server.client.ok("CONFIG", "SET", "maxclients", "5000");
            assertThat(server.client.info("eventloop_capacity")).isEqualTo("5128");
            server.client.ok("CONFIG", "SET", "maxclients", "10");
            assertThat(server.client.info("eventloop_capacity")).isEqualTo("5128");
        }
    }
}
