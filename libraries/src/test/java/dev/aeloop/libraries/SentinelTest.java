package dev.aeloop.libraries;

import static dev.aeloop.libraries.EmbeddedServer.HOST;
import static dev.aeloop.libraries.EmbeddedServer.jedisConfig;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.server.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.exceptions.JedisException;

/** Three real Sentinels watch three of our servers. */
class SentinelTest {
    private static final String NAME = "main";

    /** Shortens Sentinel's periods, and keeps it from taking a busy machine for a broken clock. */
    private static final String HASTE =
            "DEBUG info-period 100 ping-period 100 publish-period 100 ask-period 50 tilt-trigger 60000";

    @TempDir Path dir;

    private final List<AutoCloseable> started = new ArrayList<>();
    private final List<HostAndPort> sentinels = new ArrayList<>();

    @Test
    void aClientFollowsAFailoverAndTheOldPrimaryRejoins() throws IOException {
        String folder = System.getenv("AELOOP_REDIS_BIN");
        assumeTrue(folder != null || System.getenv("CI") != null, "set AELOOP_REDIS_BIN");
        HostAndPort old = freeAddress();
        Process primary = startPrimary(old);
        List<HostAndPort> replicas = List.of(startReplica(old), startReplica(old));
        for (int i = 0; i < 3; i++) {
            sentinels.add(startSentinel(Path.of(folder, "redis-sentinel"), old));
        }
        sentinels.forEach(SentinelTest::awaitAcquaintance);
        RedisSentinelClient client =
                RedisSentinelClient.builder()
                        .masterName(NAME)
                        .sentinels(Set.copyOf(sentinels))
                        .clientConfig(jedisConfig().build())
                        .sentinelClientConfig(jedisConfig().build())
                        .build();
        started.add(client);
        client.set("before", "1");
        replicas.forEach(replica -> awaitValue(replica, "before"));

        primary.destroyForcibly().onExit().join();
        tellSentinels("SET " + NAME + " down-after-milliseconds 500");
        eventually(() -> assertThat(client.set("after", "1")).isEqualTo("OK"));
        tellSentinels("SET " + NAME + " down-after-milliseconds 60000");
        assertThat(client.getCurrentMaster()).isIn(replicas);
        assertThat(client.get("before")).isEqualTo("1");

        startPrimary(old);
        eventually(() ->
                assertThat(Files.readAllLines(configOf(old)))
                        .contains("replicaof " + HOST + " " + client.getCurrentMaster().getPort()));
        eventually(() -> assertThat(client.set("last", "1")).isEqualTo("OK"));
        for (HostAndPort server : List.of(old, replicas.get(0), replicas.get(1))) {
            awaitValue(server, "before");
            awaitValue(server, "last");
        }
        eventually(() -> assertThat(ask(old, Jedis::role).get(0)).isEqualTo("slave"));
    }

    @AfterEach
    void stopAll() throws Exception {
        Collections.reverse(started);
        for (AutoCloseable each : started) {
            each.close();
        }
    }

    private Process startPrimary(HostAndPort address) throws IOException {
        Files.writeString(
                configOf(address),
                "bind %s\nport %d\nsave \"\"\nrepl-diskless-sync-delay 0\n"
                        .formatted(HOST, address.getPort()));
        return start(
                address,
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                "dev.aeloop.server.host.cli.Main",
                configOf(address).toString());
    }

    private HostAndPort startReplica(HostAndPort primary) throws IOException {
        Server server =
                Server.builder()
                        .directive("replicaof", HOST, "" + primary.getPort())
                        .directive("repl-diskless-sync-delay", "0")
                        .start();
        started.add(server);
        return new HostAndPort(HOST, server.port());
    }

    /** Until the kill it is very patient, so that a busy machine causes no other failover. */
    private HostAndPort startSentinel(Path program, HostAndPort primary) throws IOException {
        HostAndPort address = freeAddress();
        Files.writeString(
                configOf(address),
                """
                bind %1$s
                port %2$d
                sentinel monitor %3$s %1$s %4$d 2
                sentinel down-after-milliseconds %3$s 60000
                sentinel failover-timeout %3$s 2000
                """
                        .formatted(HOST, address.getPort(), NAME, primary.getPort()));
        start(address, program.toString(), configOf(address).toString());
        tell(address, HASTE);
        return address;
    }

    private Process start(HostAndPort address, String... command) throws IOException {
        Process process =
                new ProcessBuilder(command)
                        .directory(dir.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(dir.resolve(address.getPort() + ".log").toFile())
                        .start();
        started.add(() -> process.destroyForcibly().onExit().join());
        eventually(() -> ask(address, Jedis::ping));
        return process;
    }

    private static void awaitAcquaintance(HostAndPort sentinel) {
        eventually(() -> {
            String info = ask(sentinel, jedis -> jedis.info("sentinel"));
            assertThat(info).contains("slaves=2,sentinels=3");
            var replicas = ask(sentinel, jedis -> jedis.sentinelReplicas(NAME));
            assertThat(replicas)
                    .allMatch(replica -> replica.get("master-link-status").equals("ok"));
        });
    }

    private static void awaitValue(HostAndPort server, String key) {
        eventually(() -> assertEquals("1", ask(server, jedis -> jedis.get(key))));
    }

    private void tellSentinels(String words) {
        sentinels.forEach(sentinel -> tell(sentinel, words));
    }

    private static void tell(HostAndPort sentinel, String words) {
        Object reply =
                ask(
                        sentinel,
                        jedis -> jedis.sendCommand(Protocol.Command.SENTINEL, words.split(" ")));
        assertThat(reply).isEqualTo("OK".getBytes(UTF_8));
    }

    /** Connects anew, because Sentinel closes the clients of a server whose role it changes. */
    private static <T> T ask(HostAndPort server, Function<Jedis, T> question) {
        try (var jedis = new Jedis(server, jedisConfig().resp2().build())) {
            return question.apply(jedis);
        }
    }

    /** An election that is split has to be held again, and so it waits longer than others do. */
    private static void eventually(ThrowingRunnable assertions) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(20))
                .atMost(Patience.LIMIT.multipliedBy(2))
                .ignoreExceptionsInstanceOf(JedisException.class)
                .untilAsserted(assertions);
    }

    private Path configOf(HostAndPort address) {
        return dir.resolve(address.getPort() + ".conf");
    }

    private static HostAndPort freeAddress() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
            return new HostAndPort(HOST, socket.getLocalPort());
        }
    }
}
