package dev.aeloop.server.features.acl;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.EventLoop;
import dev.aeloop.Simulation;
import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.dispatch.client.DirectLink;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.features.pubsub.Broker;
import dev.aeloop.server.storage.keyspace.KeyspaceMemory;
import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.testing.Loopback;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs on a simulated network, where a peer may have any address and no socket is opened. */
class ProtectedModeTest {
    @ParameterizedTest
    @CsvSource({
        "192.0.2.1, protected-mode, yes, true",
        "2001:db8::1, protected-mode, yes, true",
        "192.0.2.1, user, default off nopass, true",
        "192.0.2.1, protected-mode, no, false",
        "192.0.2.1, requirepass, pw, false",
        "192.0.2.1, user, default on >pw, false",
        "127.0.0.2, protected-mode, yes, false",
        "::1, protected-mode, yes, false"
    })
    void onlyLocalClientsGetInWithoutAPassword(
            String peer, String directive, String value, boolean denied) throws IOException {
        var config = new Config();
        config.apply(directive, List.of(value.split(" ")));
        try (var simulation = Simulation.open(1)) {
            EventLoop loop = simulation.loop();
            var log = new Log(config, (level, line, cause) -> {});
            CoreServices core =
                    CoreServices.of(
                            loop,
                            config,
                            log,
                            new ManualTime(),
                            new Random(1),
                            new KeyspaceMemory(new NativeMemory()));
            var broker =
                    new Broker(core.clients(), core.dispatcher(), core.clientInfo(), core.info());
            new AccessControl(core, broker).load();
            var address = new InetSocketAddress(Loopback.literal(peer), 7000);
            Listener.open(
                    loop,
                    address,
                    connection -> {
                        core.clients().admit(new DirectLink(connection));
                        connection.onData(unused -> {});
                    });

            var received = new StringBuilder();
            var attempt = Connection.connect(loop, address, Duration.ofSeconds(1));
            var unused =
                    attempt.thenAccept(
                            c -> c.onData(bytes -> received.append(US_ASCII.decode(bytes))));
            simulation.runFor(Duration.ofSeconds(30));

            assertThat(received.toString()).matches(denied ? "-DENIED [^\r\n]+\r\n" : "");
            assertThat(core.clients().count()).isEqualTo(denied ? 0 : 1);
            core.keyspace().close();
        }
    }
}
