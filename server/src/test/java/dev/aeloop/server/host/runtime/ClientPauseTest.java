package dev.aeloop.server.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.dispatch.pause.ClientPause;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class ClientPauseTest {

    /** A signal's shutdown pauses clients from a task, which runs after the tick's reads. */
    @Test
    void aWriteThatWasReadInTheSameTickIsNotLost() throws IOException {
        try (var server = new LocalServer(new ManualTime())) {
            server.client.ok("SET", "k", "old");
            var clientPause = new AtomicReference<ClientPause>();
            server.inside(core -> {
                clientPause.set(ClientPause.ofEveryone(core));
                server.client.send("SET", "k", "new");
                core.loop().execute(clientPause.get()::begin);
            });
            server.inside(unused -> {}); // Shares the tick of that task, or follows it.
            server.inside(unused -> clientPause.get().end());

            server.client.send("GET", "k");
            assertThat(server.client.read().text()).isEqualTo("OK");
            assertThat(server.client.read().text()).isEqualTo("new");
        }
    }
}
