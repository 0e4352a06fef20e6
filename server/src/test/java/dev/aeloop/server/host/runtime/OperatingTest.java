package dev.aeloop.server.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.cli.Main;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The server as a service: its files, its log and its statistics. */
@EnabledOnOs(OS.LINUX)
class OperatingTest {
    /**
     * The directives in the file that Debian installs, with their values but for port and paths.
     */
    private static final String DEBIAN =
            """
            bind 127.0.0.1 -::1; protected-mode yes; port 0; tcp-backlog 511; timeout 0
            tcp-keepalive 300; daemonize yes; pidfile pid; loglevel notice; logfile log; databases 16
            always-show-logo no; set-proc-title yes
            proc-title-template "{title} {listen-addr} {server-mode}"
            stop-writes-on-bgsave-error yes; rdbcompression yes; rdbchecksum yes; dbfilename dump.rdb
            rdb-del-sync-files no; replica-serve-stale-data yes; replica-read-only yes
            repl-diskless-sync yes; repl-diskless-sync-delay 5; repl-diskless-sync-max-replicas 0
            repl-diskless-load disabled; repl-disable-tcp-nodelay no; replica-priority 100
            acllog-max-len 128; lazyfree-lazy-eviction no; lazyfree-lazy-expire no
            lazyfree-lazy-server-del no; replica-lazy-flush no; lazyfree-lazy-user-del no
            lazyfree-lazy-user-flush no; oom-score-adj no; oom-score-adj-values 0 200 800
            disable-thp yes; appendonly no; appendfilename "appendonly.aof"
            appenddirname "appendonlydir"; appendfsync everysec; no-appendfsync-on-rewrite no
            auto-aof-rewrite-percentage 100; auto-aof-rewrite-min-size 64mb; aof-load-truncated yes
            aof-use-rdb-preamble yes; aof-timestamp-enabled no; slowlog-log-slower-than 10000
            slowlog-max-len 128; latency-monitor-threshold 0; notify-keyspace-events ""
            hash-max-listpack-entries 512; hash-max-listpack-value 64; list-max-listpack-size -2
            list-compress-depth 0; set-max-intset-entries 512; zset-max-listpack-entries 128
            zset-max-listpack-value 64; hll-sparse-max-bytes 3000; stream-node-max-bytes 4096
            stream-node-max-entries 100; activerehashing yes; client-output-buffer-limit normal 0 0 0
            client-output-buffer-limit replica 256mb 64mb 60
            client-output-buffer-limit pubsub 32mb 8mb 60; hz 10; dynamic-hz yes
            aof-rewrite-incremental-fsync yes; rdb-save-incremental-fsync yes; jemalloc-bg-thread yes
            """;

    /**
     * Stands in for systemd, since Java has no Unix datagram socket. It keeps listening, because
     * systemd-notify sends a second message and fails if nobody takes it.
     */
    private static final String LISTEN_FOR_NOTICE =
            """
            $| = 1;
            $s = IO::Socket::UNIX->new(Type => SOCK_DGRAM, Local => $ARGV[0]) or die $!;
            print "listening\\n"; print $said while defined $s->recv($said, 99);
            """;

    private final ManualTime time = new ManualTime();
    @TempDir Path dir;

    @Test
    void debiansFileRunsAsAService() throws IOException {
        assumeTrue(Files.exists(Path.of("/usr/bin/apt-get")), "needs Debian's perl and libsystemd");
        assumeTrue(
                Runtime.version().feature() >= 22
                        || Files.exists(Path.of("/usr/bin/systemd-notify")),
                "needs systemd-notify before Java 22");
        Path file = write(DEBIAN + "unixsocket socket; unixsocketperm 660");
        String notify = dir.resolve("notify").toString();
        var command =
                new ProcessBuilder(
                        Forked.command(Main.class, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
        command.command().addAll(List.of(file.toString(), "--supervised", "systemd"));
        command.environment().put("NOTIFY_SOCKET", notify);
        try (var systemd =
                Program.start(
                        new ProcessBuilder(
                                "perl", "-MIO::Socket::UNIX", "-e", LISTEN_FOR_NOTICE, notify))) {
            assertThat(systemd.awaitOutput("listening")).as(systemd::output).isTrue();
            try (var server = Program.start(command)) {
                assertThat(systemd.awaitOutput("READY=1")).as(server::output).isTrue();
                assertThat(dir.resolve("pid")).hasContent("" + server.pid());
                assertThat(Files.getPosixFilePermissions(dir.resolve("socket")))
                        .isEqualTo(PosixFilePermissions.fromString("rw-rw----"));
                try (var client =
                        RespClient.connect(UnixDomainSocketAddress.of(dir.resolve("socket")))) {
                    client.ok("SET", "k", "v");
                }

                ProcessHandle.of(server.pid()).orElseThrow().destroy();

                assertThat(server.awaitExit()).isZero();
                assertThat(server.output()).isEmpty();
            }
        }
        assertThat(dir.toFile().list()).contains("dump.rdb").doesNotContain("pid", "socket");
        assertThat(dir.resolve("log"))
                .content()
                .containsOnlyOnce("no effect")
                .containsSubsequence(
                        "daemonize, disable-thp", "Ready to accept", "SIGTERM", "has stopped");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    user a on +nope; user b | user "a": Error in rule '+nope': Unknown command
                    user a on >hunter2 hunter2 | user "a": Error in rule 3: Syntax error
                    logfile nowhere/log | logfile: cannot write
                    rename-command nope hunter2 | rename-command "nope": no command has that name
                    rename-command get SET | rename-command "get": another command has the new name
                    requirepass=hunter2 | unknown directive "requirepass=..."
                    """)
    void aLineThatStopsStartUpIsNamed(String lines, String cause) throws IOException {
        Path file = write(lines + "; hz 20");

        assertThatThrownBy(() -> new LocalServer(time, file.toString()))
                .hasMessageStartingWith(file + ":2: " + cause)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aSecondServerLeavesTheFirstsFilesAloneAndLogsWhy() throws IOException {
        String file = write("pidfile pid; logfile log; unixsocket socket").toString();
        try (var unused = new LocalServer(time, file)) {
            assertThatThrownBy(() -> new LocalServer(time, file)).hasMessageContaining("in use");

            assertThat(dir.toFile().list()).contains("pid", "socket");
            assertThat(dir.resolve("log"))
                    .content()
                    .contains("# Cannot start: cannot listen on")
                    .doesNotContain("stopped");
        }
    }

    @Test
    void theLogHoldsNoPasswordAndNoForgedLine() throws IOException {
        String forgery = "\r\nforged";
        try (var server =
                new LocalServer(
                        time,
                        write("logfile log; loglevel debug; requirepass hunter2").toString())) {
            server.client.call("AUTH", "hunter2" + forgery);
            server.client.ok("AUTH", "hunter2");
            server.client.call("HELLO", "2", "AUTH", forgery, "hunter2");
            server.client.call("ACL", "SETUSER", "a", ">hunter2", "hunter2");
            server.client.call("CONFIG", "SET", "masterauth", "hunter2", "port", "hunter2");
            server.client.call(
                    "EVAL", "redis.log(redis.LOG_WARNING, ARGV[1]) error(ARGV[1])", "0", forgery);
            server.client.sendRaw("*2\r\n$4\r\nAUTH\r\nhunter2\r\n");
            assertThat(server.client.read().text()).contains("Protocol error");
        }
        assertThat(Files.readAllLines(dir.resolve("log")))
                .allMatch(line -> line.matches("\\d+:M .*"))
                .anyMatch(line -> line.endsWith("forged"))
                .noneMatch(line -> line.contains("hunter2"));
    }

    @Test
    void aRewriteAddsUsersBesideIncludedOnes() throws IOException {
        Files.writeString(dir.resolve("users.conf"), "user a on >x\n");
        Path file = write("include users.conf; user b on >y");
        try (var server = new LocalServer(time, file.toString())) {
            server.client.ok("ACL", "SETUSER", "c", "on", ">z");
            server.client.ok("CONFIG", "REWRITE");
        }
        assertThat(file).content().contains("user b on >y\nuser c on ");
        try (var server = new LocalServer(time, file.toString())) {
            assertThat(server.client.call("ACL", "USERS").texts())
                    .containsExactly("a", "b", "c", "default");
        }
    }

    @Test
    void infoCountsTheLoopsWorkAndTimesItOnlyOnRequest() throws IOException {
        try (var server = new LocalServer(time, "--hz", "500")) {
            RespClient client = server.client;
            for (int i = 0; i < 200; i++) {
                client.call("PING");
            }
            long events = Long.parseLong(client.info("eventloop_file_events"));
            assertThat(events).isGreaterThanOrEqualTo(200);
            assertThat(Long.parseLong(client.info("eventloop_cycles"))).isGreaterThanOrEqualTo(200);
            client.ok("CONFIG", "RESETSTAT");
            assertThat(Long.parseLong(client.info("eventloop_file_events"))).isLessThan(events);
            assertThat(client.info("instantaneous_eventloop_busy_perc")).isNull();

            client.ok("CONFIG", "SET", "latency-monitor-threshold", "100");
            String busy =
                    Await.poll(
                            () -> {
                                time.advanceMillis(1000);
                                return client.info("instantaneous_eventloop_busy_perc");
                            },
                            Objects::nonNull);

            assertThat(Double.parseDouble(busy)).isBetween(0.0, 100.0);
        }
    }

    /** Writes lines that semicolons may end, after a first one for {@code dir}. */
    private Path write(String lines) throws IOException {
        return Files.writeString(
                dir.resolve("redis.conf"), "dir '" + dir + "'\n" + lines.replace("; ", "\n"));
    }
}
