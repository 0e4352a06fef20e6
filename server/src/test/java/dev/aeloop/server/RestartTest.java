package dev.aeloop.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RestartTest {
    private static final String LIBRARY =
            "#!lua name=lib\nredis.register_function('f', function() return 7 end)";

    @TempDir private Path folder;

    @AutoClose private Server server;

    @BeforeEach
    void start() throws IOException {
        server =
                Server.builder()
                        .directive("dir", folder.toString())
                        .directive("save", "")
                        .directive("hz", "20")
                        .start();
    }

    @Test
    void dataStaysAndTheRestGoes() throws IOException {
        server.advanceTime(Duration.ofDays(1));
        server.call("SETEX", "k", "1000", "v");
        server.call("FUNCTION", "LOAD", LIBRARY);
        server.call("CONFIG", "SET", "hz", "30");
        String sha = server.call("SCRIPT", "LOAD", "return 1").text();
        server.call("SELECT", "5");
        server.call("EVAL", "for i = 1, 50000 do redis.call('sadd', 'set', 'm' .. i) end", "0");
        try (var before = RespClient.connect(server.port())) {
            before.call("PING");
            server.restart();
            assertThat(before.read()).hasToString("closed");
        }
        try (var after = RespClient.connect(server.port())) {
            assertThat(after.call("FCALL", "f", "0")).hasToString(":7");
        }
        assertThat(server.call("TTL", "k").integer()).isBetween(900L, 1000L);
        assertThat(server.call("SCRIPT", "EXISTS", sha)).hasToString("[0]");
        assertThat(server.call("CONFIG", "GET", "hz").items().get(1).integer()).isEqualTo(20);
        server.call("SELECT", "5");
        assertThat(server.call("SCARD", "set").integer()).isEqualTo(50_000);
        assertThat(folder).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"appendonly no", "appendonly yes"})
    void aFullServerKeepsEveryKey(String directive) throws IOException {
        try (Server full =
                Server.builder()
                        .directive("dir", folder.toString())
                        .directive("save", "")
                        .directive("max-native-memory 24mb")
                        .directive(directive)
                        .start()) {
            String value = "v".repeat(50_000);
            int count = 0;
            try (var client = RespClient.connect(full.port())) {
                while (client.call("SET", "key" + count, value).text().equals("OK")) {
                    count++;
                }
            }

            full.restart();
            full.restart();

            assertThat(full.call("DBSIZE").integer()).isEqualTo(count).isGreaterThan(300);
            assertThat(full.call("GET", "key0").text()).isEqualTo(value);
        }
    }

    @Test
    void staleFileIsNotRead() throws IOException {
        server.call("SET", "old", "v");
        server.call("SAVE");
        server.call("RENAME", "old", "new");
        server.restart();
        assertThat(server.call("KEYS", "*")).hasToString("[\"new\"]");
    }

    @Test
    void serverWithAnAofComesBackOnce() throws IOException {
        try (Server logged =
                Server.builder()
                        .directive("dir", folder.toString())
                        .directive("appendonly", "yes")
                        .start()) {
            for (int i = 1; i <= 3; i++) {
                assertThat(logged.call("RPUSH", "list", "item").integer()).isEqualTo(i);
                logged.restart();
            }
        }
    }

    @Test
    void timeAndFaultsChangeWhileDown() throws IOException {
        server.call("SETEX", "k", "1000", "v");
        server.restart(() -> {
            assertThatThrownBy(() -> RespClient.connect(server.port()))
                    .hasCauseInstanceOf(ConnectException.class);
            assertThatThrownBy(() -> server.call("PING")).hasMessage("the server is not running");
            assertThatThrownBy(server::restart).hasMessageContaining("already");
            server.advanceTime(Duration.ofHours(1));
            server.inject(Fault.error("DBSIZE", "LOADING wait").times(1));
        });
        try (var client = RespClient.connect(server.port())) {
            client.sendRaw("DBSIZE\nDBSIZE\n");
            assertThat(client.read(2)).containsExactly("-LOADING wait", ":0");
        }
    }

    @Test
    void comesBackAfterAFailedTaskOrShutdown() throws IOException {
        server.call("SET", "k", "v");
        assertThatThrownBy(() -> server.restart(() -> Integer.parseInt("x")))
                .isInstanceOf(NumberFormatException.class);
        assertThat(server.call("SHUTDOWN").isNull()).isTrue();
        assertThatThrownBy(() -> server.call("PING")).isInstanceOf(IllegalStateException.class);
        server.restart();
        assertThat(server.call("GET", "k").text()).isEqualTo("v");
    }

    @Test
    void takenPortLosesNothing() throws IOException {
        server.call("SET", "k", "v");
        server.call("SHUTDOWN");
        try (var unused = new ServerSocket(server.port(), 1, Loopback.ADDRESS)) {
            assertThatThrownBy(server::restart).isInstanceOf(UncheckedIOException.class);
        }
        server.restart();
        assertThat(server.call("GET", "k").text()).isEqualTo("v");
    }

    @Test
    void closingWhileDownIsForGood() throws IOException {
        server.restart(server::close);
        assertThatThrownBy(server::restart).hasMessage("the server is closed");
    }

    @Test
    void resetRestoresUsersWhichNeverBindACall() {
        try (var guest = RespClient.connect(server.port())) {
            server.call("ACL", "SETUSER", "guest", "on", "nopass", "+ping");
            guest.ok("AUTH", "guest", "any");
            server.call("CONFIG", "SET", "requirepass", "secret");
            server.call("ACL", "SETUSER", "default", "off", "-@all");
            assertThat(server.call("SET", "k", "v").text()).isEqualTo("OK");
            server.reset();
            assertThat(guest.read()).hasToString("closed");
        }
        try (var client = RespClient.connect(server.port())) {
            assertThat(client.call("ACL", "USERS")).hasToString("[\"default\"]");
        }
    }

    @Test
    void resetEndsAReplicationThatATestBegan() {
        try (Server primary = Server.start()) {
            server.call("REPLICAOF", primary.host(), "" + primary.port());
            server.reset();
            assertThat(server.call("ROLE").items().get(0).text()).isEqualTo("master");
            server.call("SET", "k", "v");
        }
    }

    @Test
    void resetHasAReplicaCopyItsPrimaryAgain() {
        server.call("CONFIG", "SET", "repl-diskless-sync-delay", "0");
        server.call("SET", "k", "v");
        try (Server replica =
                Server.builder().directive("replicaof 127.0.0.1 " + server.port()).start()) {
            Await.untilEquals(1L, () -> replica.call("EXISTS", "k").integer());
            replica.reset();
            Await.untilEquals(1L, () -> replica.call("EXISTS", "k").integer());
            replica.call("REPLICAOF", "NO", "ONE");
            replica.call("RENAME", "k", "other");
            replica.reset();
            Await.untilEquals("[\"k\"]", () -> replica.call("KEYS", "*").toString());
        }
    }

    @Test
    void resetCleansAServerThatRefusesWrites() {
        try (Server lonely = Server.builder().directive("min-replicas-to-write 1").start()) {
            lonely.call("CONFIG", "SET", "min-replicas-to-write", "0");
            lonely.call("SET", "k", "v");
            lonely.reset();
            assertThat(lonely.call("DBSIZE").integer()).isZero();
            assertThatThrownBy(() -> lonely.call("SET", "k", "v"))
                    .hasMessageStartingWith("NOREPLICAS");
        }
    }

    @Test
    void resetCleansAndKeepsConnections() {
        try (var client = RespClient.connect(server.port())) {
            client.ok("SET", "k", "v");
            client.ok("CONFIG", "SET", "notify-keyspace-events", "KA", "maxmemory", "1");
            server.call("CLIENT", "PAUSE", "600000");
            server.call("MULTI");
            server.reset();
            assertThat(client.info("total_commands_processed")).isIn("0", "1");
            assertThat(client.call("SETNX", "k", "w")).hasToString(":1");
            assertThat(server.call("CONFIG", "GET", "notify-keyspace-events", "hz"))
                    .hasToString("[\"notify-keyspace-events\", \"\", \"hz\", \"20\"]");
        }
    }
}
