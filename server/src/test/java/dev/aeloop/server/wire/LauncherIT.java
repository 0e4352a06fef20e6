package dev.aeloop.server.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RealRedis;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The packaged server, run as its users run it. */
class LauncherIT {
    private static final String LAUNCHER = System.getProperty("aeloop.launcher");
    private static final String READY = "Ready to accept connections";

    /** The working directory, where a server saves when it stops. */
    @TempDir Path folder;

    private String port;

    @BeforeEach
    void choosePort() throws IOException {
        port = "" + Loopback.freePort();
    }

    @Test
    void helpShowsTheUsage() throws IOException {
        assertThat(outputOf(LAUNCHER, "--help"))
                .contains("aeloop-server", "event-backend", "--version");
    }

    @Test
    void versionIsOneLine() throws IOException {
        assertThat(outputOf(LAUNCHER, "--version"))
                .containsPattern("aeloop.*\\d+\\.\\d+\\.\\d+")
                .hasLineCount(1);
    }

    @Test
    void readsAFileAndOptionsAndLogsItsAddressAndBackEnd() throws IOException {
        Path file = Files.writeString(folder.resolve("my server.conf"), "hz 20\ntimeout 100\n");
        try (var server = serve(LAUNCHER, file.toString(), "--port", port, "--hz", "30");
                var client = connect()) {
            assertThat(client.call("CONFIG", "GET", "hz").texts()).endsWith("30");
            assertThat(client.call("CONFIG", "GET", "timeout").texts()).endsWith("100");
            assertThat(server.output())
                    .contains(Loopback.HOST + ":" + port, client.info("multiplexing_api"))
                    .doesNotContainIgnoringCase("warning");
        }
    }

    @Test
    void theJarRunsAloneAndOnTheChosenBackEnd() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String jar = System.getProperty("aeloop.jar");
        try (var server = serve(java, "-jar", jar, "--port", port, "--event-backend", "jdk");
                var client = connect()) {
            assertEquals("jdk", client.info("multiplexing_api"));
            assertThat(server.output()).doesNotContainIgnoringCase("warning");
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theJarHasANativeBackEndFromJava22On() throws IOException {
        try (var server = serve(LAUNCHER, "--port", port);
                var client = connect()) {
            assertThat(client.info("multiplexing_api"))
                    .as(server::output)
                    .matches(Runtime.version().feature() >= 22 ? "io_uring|epoll" : "jdk");
        }
    }

    @Test
    void aKilledServersPortIsFreeAtOnce() throws IOException {
        for (int round = 0; round < 3; round++) {
            try (var unused = serve(LAUNCHER, "--port", port);
                    var client = connect()) {
                assertEquals(port, client.info("tcp_port"));
            }
            // Sooner than any restart could: a ring would hold the port for some milliseconds.
            new ServerSocket(Integer.parseInt(port), 1, InetAddress.getLoopbackAddress()).close();
        }
    }

    @Test
    void aPortInUseIsLoggedAndEndsStartUp() throws IOException {
        try (var taken = Loopback.occupyPort()) {
            port = "" + taken.getLocalPort();

            try (var server = start(LAUNCHER, "--port", port)) {
                assertNotEquals(0, server.awaitExit(), server::output);
                assertThat(server.output())
                        .contains("Failed listening on port " + port)
                        .doesNotContain("Exception");
                assertThat(server.output().lines())
                        .last()
                        .asString()
                        .startsWith("aeloop-server: ")
                        .contains(port, "in use");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"--colour, red, colour", "--hz, often, hz", "--event-backend, abacus, abacus"})
    void aBadDirectiveEndsStartUpWithOneLine(String option, String value, String named)
            throws IOException {
        assertThat(lineOfFailure(LAUNCHER, "--port", port, option, value)).contains(named);
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "INT"})
    @EnabledOnOs(value = OS.LINUX, disabledReason = "needs GNU env")
    void aSignalStopsItCleanly(String signal) throws IOException {
        String socket = folder.resolve("s").toString();
        // A build that runs in the background ignores SIGINT, and its children inherit that.
        try (var server =
                        serve(
                                "env",
                                "--default-signal=INT",
                                LAUNCHER,
                                "--port",
                                port,
                                "--unixsocket",
                                socket);
                var client = connect()) {
            client.ok("SET", "k", "v");

            outputOf("sh", "-c", "kill -s " + signal + " " + server.pid());

            assertEquals(0, server.awaitExit(), server::output);
            assertEquals(Reply.CLOSED, client.read());
            assertThat(Path.of(socket)).doesNotExist();
            assertThat(folder.resolve("dump.rdb")).exists();
        }
    }

    @Test
    void withNoLocaleItTakesAnyTextAndDetachesOnceReady() throws IOException {
        // The output is a pipe, which the shell reads until the server too has let go of it.
        String script =
                """
                set -e; unset LANG LC_CTYPE; export LC_ALL=C
                text=$(printf '\\320\\277\\303\\251'); mkdir "$text"; ln -s "$text" data
                said=$(echo "masterauth $text" | "$0" - --port $1 --requirepass "$text" \\
                    --dir "$text" --dbfilename "$text" --daemonize yes --pidfile pid --logfile log 2>&1)
                printf %s "$said"
                """;
        String text = new String("пé".getBytes(UTF_8), ISO_8859_1);

        String output = outputOf("sh", "-c", script, LAUNCHER, port);

        Path pidFile = folder.resolve("data/pid");
        long pid = Long.parseLong(Files.readString(pidFile).strip());
        ProcessHandle server = ProcessHandle.of(pid).orElseThrow();
        try (var client = connect()) {
            assertThat(output).isEmpty();
            client.ok("AUTH", text);
            assertThat(client.call("CONFIG", "GET", "masterauth").texts()).endsWith(text);
            assertThat(
                            lineOfFailure(
                                    LAUNCHER,
                                    "--port",
                                    port,
                                    "--daemonize",
                                    "yes",
                                    "--pidfile",
                                    "p"))
                    .contains("in use");
            server.destroy();
            Await.untilEquals(false, () -> Files.exists(pidFile));
            assertThat(folder.resolve("data/log")).content(UTF_8).contains(READY, "DB saved");
        } finally {
            server.destroyForcibly();
        }
    }

    @Test
    void aDaemonThatWouldLoseItsLogIsRefused() throws IOException {
        assertThat(
                        lineOfFailure(
                                LAUNCHER,
                                "--port",
                                port,
                                "--daemonize yes",
                                "--pidfile p",
                                "--syslog-enabled yes"))
                .contains("name a logfile");
    }

    @Test
    void aSupervisedServerStaysInTheForeground() throws IOException {
        Path file = Files.writeString(folder.resolve("a.conf"), "supervised auto\npidfile pid\n");
        String systemd = "NOTIFY_SOCKET=" + folder.resolve("absent");
        try (var server =
                serve("env", systemd, LAUNCHER, "" + file, "--port", port, "--daemonize", "yes")) {
            assertThat(folder.resolve("pid")).hasContent("" + server.pid());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "JAVA_TOOL_OPTIONS=-XX:+UseG1GC -Xmx24m",
                "JDK_JAVA_OPTIONS=@options",
                "_JAVA_OPTIONS=-XX:+UseParallelGC"
            })
    void itsJvmOptionsYieldToThoseInTheEnvironment(String variable) throws IOException {
        Files.writeString(folder.resolve("options"), "-Xmx1g\n-XX:+UseG1GC\n");
        assertThat(outputOf("env", variable, LAUNCHER, "--version")).contains("compatible with");
    }

    @Test
    void shutdownStopsItCleanly() throws IOException {
        try (var server = serve(LAUNCHER, "--port", port);
                var client = connect()) {
            assertEquals(Reply.CLOSED, client.call("SHUTDOWN"));

            assertEquals(0, server.awaitExit(), server::output);
        }
    }

    @Test
    void redisCliAndRedisBenchmarkWorkWithNoWarning() throws IOException {
        String cli = RealRedis.program("redis-cli");
        String benchmark = RealRedis.program("redis-benchmark");
        try (var unused = serve(LAUNCHER, "--port", port)) {
            assertEquals("OK\n", outputOf(cli, "-p", port, "SET", "k", "a b"));
            assertEquals("k\n", outputOf(cli, "-p", port, "--scan"));
            assertEquals(
                    "1# \"hz\" => \"10\"\n",
                    outputOf(cli, "-p", port, "-3", "--no-raw", "CONFIG", "GET", "hz"));

            String report =
                    outputOf(
                            benchmark,
                            "-p",
                            port,
                            "-n",
                            "1000",
                            "--csv",
                            "-t",
                            "ping,set,get,incr,mset");

            assertThat(report.lines().map(line -> line.replaceAll("\"|,.*", "")))
                    .containsExactly(
                            "test",
                            "PING_INLINE",
                            "PING_MBULK",
                            "SET",
                            "GET",
                            "INCR",
                            "MSET (10 keys)");
            assertEquals("1000\n", outputOf(cli, "-p", port, "GET", "counter:__rand_int__"));
        }
    }

    private RespClient connect() {
        return RespClient.connect(Integer.parseInt(port));
    }

    private Program start(String... command) throws IOException {
        var builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().put("AELOOP_JDK", System.getProperty("java.home"));
        return Program.start(builder);
    }

    private Program serve(String... command) throws IOException {
        var server = start(command);
        if (!server.awaitOutput(READY)) {
            try (server) {
                throw new AssertionError("did not start: " + server.output());
            }
        }
        return server;
    }

    private String outputOf(String... command) throws IOException {
        try (var program = start(command)) {
            assertEquals(0, program.awaitExit(), program::output);
            return program.output();
        }
    }

    private String lineOfFailure(String... command) throws IOException {
        try (var program = start(command)) {
            assertNotEquals(0, program.awaitExit(), program::output);
            assertThat(program.output()).hasLineCount(1).doesNotContain("Exception");
            return program.output();
        }
    }
}
