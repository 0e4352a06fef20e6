package dev.aeloop.server.host.runtime;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.aeloop.EventLoop;
import dev.aeloop.lua.Lua;
import dev.aeloop.server.Server;
import dev.aeloop.server.host.cli.Main;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RespClient;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The server has a process of its own, so that its descriptors can be limited and counted. */
@EnabledOnOs(OS.LINUX)
class ManyConnectionsTest {
    private final List<RespClient> clients = new ArrayList<>();
    private int port;

    @AfterEach
    void closeClients() {
        clients.forEach(RespClient::close);
        clients.clear();
    }

    @Test
    void tenThousandAreServedAndResetsLeaveNothingBehind() throws IOException {
        var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        assumeTrue(system.getMaxFileDescriptorCount() > 11_000, "too few descriptors are allowed");
        try (var server = start(10_200, Main.class);
                var admin = RespClient.connect(port)) {
            admin.info("connected_clients");
            long descriptors = descriptors(server);
            for (int i = 1; i < 10_000; i++) {
                clients.add(RespClient.connect(port));
                clients.get(clients.size() - 1).send("INCR", "served");
                if (i % 100 == 0) {
                    admin.call("PING"); // Keeps the listener's backlog short.
                }
            }
            assertThat(
                            clients.stream()
                                    .mapToLong(client -> client.read().integer())
                                    .distinct()
                                    .count())
                    .isEqualTo(9999);
            try (var oneMore = RespClient.connect(port)) {
                assertThat(oneMore.read().text()).contains("max number of clients");
            }
            closeClients();
            Await.untilEquals("1", () -> admin.info("connected_clients"));

            storm(admin);
            Await.untilEquals("1", () -> admin.info("connected_clients"));
            assertThat(admin.info("blocked_clients")).isEqualTo("0");
            assertThat(admin.info("pubsub_channels")).isEqualTo("0");
            assertThat(Await.poll(() -> descriptors(server), count -> count <= descriptors))
                    .isLessThanOrEqualTo(descriptors);
            assertThat(server.output()).doesNotContain("Exception");
        }
    }

    @ParameterizedTest
    @CsvSource({"64, auto, 1", "256, auto, 3", "256, jdk, 1"})
    void idleClientsCannotTakeTheDescriptorsThatFilesNeed(
            int limit, String backend, String threads, @TempDir Path dir) throws IOException {
        String options =
                " --appendonly yes --event-backend " + backend + " --io-threads " + threads;
        try (var server = start(limit, Main.class, ("--dir " + dir + options).split(" "));
                var admin = RespClient.connect(port)) {
            int most = Integer.parseInt(admin.info("maxclients"));
            assertThat(most).isBetween(limit / 5, limit - 32);
            assertThat(server.output()).contains("maxclients has been reduced to " + most);
            assertThat(admin.call("CONFIG", "SET", "maxclients", "" + (most + 1)).text())
                    .endsWith("try with " + most);

            for (int i = 0; i < limit + 100; i++) {
                clients.add(RespClient.connect(port));
            }
            assertThat(clients.subList(most - 1, clients.size()))
                    .allMatch(client -> client.read().text().contains("max number of clients"));
            assertThat(admin.info("connected_clients")).isEqualTo("" + most);
            assertThat(admin.info("rejected_connections")).isEqualTo("" + (limit + 101 - most));
            assertThat(clients.get(most - 2).call("PING").text()).isEqualTo("PONG");
            assertFilesWork(admin);
            assertThat(server.output()).doesNotContain("Too many open files");
        }
    }

    /** Embeds a server, and then takes most of the descriptors that were free at its start. */
    static final class GreedyApplication {
        public static void main(String[] args) throws IOException {
            Server.builder()
                    .directive("port", args[args.length - 1])
                    .directive("dir", args[0])
                    .directive("appendonly", "yes")
                    .start();
            for (int i = 0; i < 150; i++) {
                FILES.add(new FileInputStream("/dev/null"));
            }
            System.out.println("Ready to accept, with " + FILES.size() + " files");
        }

        private static final List<FileInputStream> FILES = new ArrayList<>();
    }

    @Test
    void whatAnApplicationOpensLaterCountsToo(@TempDir Path dir) throws IOException {
        try (var server = start(256, GreedyApplication.class, dir.toString())) {
            assertThat(server.awaitOutput("150 files")).isTrue();
            var admin = RespClient.connect(port);
            clients.add(admin);
            for (int i = 0; i < 150; i++) {
                clients.add(RespClient.connect(port));
            }
            assertThat(clients.get(clients.size() - 1).read().text())
                    .contains("max number of clients");
            assertFilesWork(admin);
            closeClients();
            Await.untilEquals(":1", this::keyCount);
        }
    }

    private String keyCount() {
        try (var client = RespClient.connect(port)) {
            return client.call("DBSIZE").toString();
        }
    }

    private static void assertFilesWork(RespClient admin) {
        admin.ok("SET", "k", "v");
        admin.ok("SAVE");
        assertThat(admin.call("BGREWRITEAOF").text()).contains("started");
        Await.untilEquals("0", () -> admin.info("aof_rewrite_in_progress"));
        assertThat(admin.info("aof_last_bgrewrite_status")).isEqualTo("ok");
        admin.ok("SET", "k", "w");
    }

    private void storm(RespClient admin) throws IOException {
        List<String> requests =
                List.of(
                        "",
                        "PING\n",
                        "*2\r\n$3\r\nGET\r\n$9",
                        "BLPOP k 0\n",
                        "SUBSCRIBE c\n",
                        "MULTI\nPING\n");
        for (int i = 0; i < 900; i++) {
            try (var socket = new Socket(Loopback.ADDRESS, port)) {
                socket.setSoLinger(true, 0);
                socket.getOutputStream()
                        .write(requests.get(i % requests.size()).getBytes(US_ASCII));
            }
            if (i % 100 == 0) {
                admin.ok("SET", "alive", "yes");
            }
        }
        // It is accepted after all the others.
        try (var last = RespClient.connect(port)) {
            last.ok("QUIT");
        }
    }

    private Program start(int maxDescriptors, Class<?> main, String... arguments)
            throws IOException {
        port = Loopback.freePort();
        List<String> command =
                new ArrayList<>(
                        List.of(
                                "sh",
                                "-c",
                                "ulimit -n " + maxDescriptors + " && exec \"$@\"",
                                "sh"));
        command.addAll(Forked.command(main, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
        command.set(command.indexOf("-cp") + 1, classPathOf(main));
        Collections.addAll(command, arguments);
        Collections.addAll(
                command, "--bind", Loopback.HOST, "--save", "", "--port", String.valueOf(port));
        var server = Program.start(new ProcessBuilder(command));
        if (!server.awaitOutput("Ready to accept")) {
            try (server) {
                throw new IOException(server.output());
            }
        }
        return server;
    }

    /** Leaves out the tests' libraries, each of which would take a descriptor. */
    private static String classPathOf(Class<?> main) {
        return Stream.of(main, Main.class, EventLoop.class, Lua.class)
                .map(member -> member.getProtectionDomain().getCodeSource().getLocation())
                .map(location -> Path.of(URI.create(location.toString())).toString())
                .collect(Collectors.joining(":"));
    }

    private static long descriptors(Program server) {
        return Path.of("/proc/" + server.pid() + "/fd").toFile().list().length;
    }
}
