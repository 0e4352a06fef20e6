package dev.aeloop.server.dispatch.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Fault;
import dev.aeloop.server.Server;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks before a command have one order, whichever feature was switched on first. */
class CheckStagesTest {
    @AutoClose
    private final ServerSocket silentPrimary =
            new ServerSocket(0, 8, InetAddress.getByName(Loopback.HOST));

    @AutoClose private final Server server = Server.start();
    @AutoClose private final RespClient client = RespClient.connect(server.port());

    CheckStagesTest() throws IOException {}

    private void enter(String state) {
        switch (state) {
            case "paused" -> server.call("CLIENT", "PAUSE", "600000", "WRITE");
            case "replica" ->
                    server.call("REPLICAOF", Loopback.HOST, "" + silentPrimary.getLocalPort());
            case "stale" -> server.call("CONFIG", "SET", "replica-serve-stale-data", "no");
            case "full" -> server.call("CONFIG", "SET", "maxmemory", "1");
            case "alone" -> server.call("CONFIG", "SET", "min-replicas-to-write", "1");
            case "subscribed" -> client.call("SUBSCRIBE", "news");
            default -> throw new IllegalArgumentException(state);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "paused replica, READONLY",
        "replica paused, READONLY",
        "paused alone, NOREPLICAS",
        "alone full, OOM",
        "full alone, OOM",
        "subscribed replica, READONLY",
        "subscribed alone, NOREPLICAS",
        "stale replica, READONLY"
    })
    void theEarliestStageRefusesAndLaterRequestsGoOn(String states, String code) {
        server.call("SET", "k", "old");
        List.of(states.split(" ")).forEach(this::enter);

        client.sendRaw(RespClient.encode("SET", "k", "new") + RespClient.encode("RESET"));

        assertThat(client.read().text()).startsWith(code);
        assertThat(client.read()).hasToString("+RESET");
    }

    @Test
    void aDelayedRequestThatIsThenRefusedLeavesItsConnectionWorking() {
        server.inject(Fault.delay("SET", Duration.ofMillis(1)));
        enter("replica");

        assertThat(client.call("SET", "k", "v").text()).startsWith("READONLY");
        assertThat(client.call("PING")).hasToString("+PONG");
    }

    @Test
    void aPausedRequestIsCheckedAgain() {
        enter("paused");
        client.send("SET", "k", "v");
        awaitBlockedClient();

        enter("alone");
        server.call("CLIENT", "UNPAUSE");

        assertThat(client.read().text()).startsWith("NOREPLICAS");
    }

    @Test
    void aBlockedRequestIsCheckedAgain() {
        client.send("BLPOP", "jobs", "0");
        awaitBlockedClient();

        pushAndThen("CONFIG", "SET", "min-replicas-to-write", "1");

        assertThat(client.read().text()).startsWith("NOREPLICAS");
        assertThat(server.call("LLEN", "jobs").integer()).isEqualTo(1);
    }

    @Test
    void aBlockedRequestThatWakesInAPauseWaitsForItsEnd() {
        client.send("BLPOP", "jobs", "0");
        awaitBlockedClient();

        pushAndThen("CLIENT", "PAUSE", "600000", "WRITE");

        assertThat(server.call("LLEN", "jobs").integer()).isEqualTo(1);
        server.call("CLIENT", "UNPAUSE");
        assertThat(client.read().texts()).containsExactly("jobs", "one");
    }

    private void pushAndThen(String... request) {
        server.call("MULTI");
        server.call("RPUSH", "jobs", "one");
        server.call(request);
        server.call("EXEC");
    }

    private void awaitBlockedClient() {
        Await.untilEquals(true, () -> server.call("INFO").text().contains("blocked_clients:1"));
    }
}
