package dev.aeloop.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FaultTest {
    private static final Duration LONG = Duration.ofHours(1);

    @AutoClose private final Server server = Server.start();

    @AutoClose private final RespClient client = RespClient.connect(server.port());

    FaultTest() throws IOException {}

    @Test
    void faultsTakeTurnsAndRunOut() {
        server.inject(Fault.error("incr", "ERR first").times(2));
        server.inject(Fault.error("INCR", "LOADING second").times(1));
        client.sendRaw("INCR n\nINCRBY n 5\nINCR n\nINCR n\nINCR n\n");
        assertThat(client.read(5))
                .containsExactly("-ERR first", ":5", "-ERR first", "-LOADING second", ":6");
    }

    @Test
    void errorLastsUntilClearedAndSparesCallsAndScripts() {
        server.inject(Fault.error("INCR", "ERR no"));
        assertThat(server.call("INCR", "n").integer()).isEqualTo(1);
        assertThat(client.call("EVAL", "return redis.call('incr', 'n')", "0")).hasToString(":2");
        client.sendRaw("MULTI\nINCR n\nEXEC\n");
        assertThat(client.read(3).get(2)).startsWith("-EXECABORT");
        server.clearFaults();
        assertThat(client.call("INCR", "n")).hasToString(":3");
    }

    @Test
    void nameCoversSubcommands() {
        server.inject(Fault.error("Client  ID", "ERR one"));
        server.inject(Fault.error("CONFIG", "ERR all"));
        client.sendRaw("CLIENT ID\nCLIENT GETNAME\nCONFIG GET hz\n");
        assertThat(client.read(3)).containsExactly("-ERR one", "$-1", "-ERR all");
    }

    @Test
    void delayHoldsOnlyItsClient() {
        server.inject(Fault.delay("INCR", LONG).times(1));
        client.sendRaw("PING\nINCR n\nGET n\n");
        assertThat(client.read()).hasToString("+PONG");
        server.call("CLIENT", "PAUSE", "1");
        server.call("CLIENT", "UNPAUSE");
        try (var other = RespClient.connect(server.port())) {
            assertThat(other.call("INCR", "n")).hasToString(":1");
        }
        server.clearFaults();
        assertThat(client.read(2)).containsExactly(":2", "\"2\"");
    }

    @Test
    void eachRequestWaitsOnce() {
        server.inject(Fault.delay("INCR", Duration.ofMillis(20)));
        long start = System.nanoTime();
        client.sendRaw("INCR n\nINCR n\nINCR n\n");
        assertThat(client.read(3)).containsExactly(":1", ":2", ":3");
        assertThat(Duration.ofNanos(System.nanoTime() - start).toMillis()).isGreaterThan(59);
    }

    @Test
    void requestOfAClientThatLeftNeverRuns() {
        server.inject(Fault.delay("INCR", LONG));
        client.sendRaw("PING\nINCR n\n");
        client.read();
        client.close();
        Await.untilEquals("", () -> server.call("CLIENT", "LIST").text());
        server.clearFaults();
        assertThat(server.call("GET", "n").isNull()).isTrue();
    }

    @Test
    void disconnectFollowsEarlierReplies() {
        server.inject(Fault.disconnect("DEL"));
        client.sendRaw("SET k v\nDEL k\nSET k later\n");
        assertThat(client.read(2)).containsExactly("+OK", "closed");
        assertThat(server.call("GET", "k").text()).isEqualTo("v");
    }

    @Test
    void mistakesAreRefused() {
        assertThatThrownBy(() -> server.inject(Fault.disconnect("GTE")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("no command is called 'gte'");
        for (String name : List.of("", "GET k", "CLIENT LIST TYPE")) {
            assertThatThrownBy(() -> server.inject(Fault.disconnect(name)))
                    .isInstanceOf(IllegalArgumentException.class);
        }
        assertThatThrownBy(() -> Fault.error("GET", "ERR\r\n+OK")).hasMessageContaining("one line");
        assertThatThrownBy(() -> Fault.delay("GET", LONG.negated()))
                .hasMessageContaining("negative");
        assertThatThrownBy(() -> Fault.disconnect("GET").times(0)).hasMessageContaining("positive");
        assertThat(Fault.delay("GET", LONG).times(2)).hasToString("delay(get, PT1H).times(2)");
    }
}
