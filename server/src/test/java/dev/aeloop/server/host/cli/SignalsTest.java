package dev.aeloop.server.host.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Server;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "needs GNU env")
class SignalsTest {
    private static final String WAITS = "Shutdown waits for the script";

    @TempDir Path dir;

    @Test
    void sigtermSavesOnceAWritingScriptHasEndedAndSighupDoesNothing() throws IOException {
        // The script cannot hear from a client, but sees one connect.
        String script =
                """
                redis.call('SET', 'first', 1)
                redis.log(redis.LOG_WARNING, 'begun')
                repeat until redis.call('INFO', 'clients'):find('connected_clients:2')
                return redis.call('SET', 'last', 1)
                """;
        try (var server =
                        new Standalone(
                                dir, "--busy-reply-threshold 1 --shutdown-on-sigint nosave");
                var client = server.connect()) {
            server.signal("HUP");
            client.ok("SET", "earlier", "1");
            client.send("EVAL", script, "0");
            server.awaitLog("begun");

            server.signal("TERM");
            server.awaitLog(WAITS);
            server.signal("TERM");
            try (var unused = server.connect()) {
                assertThat(client.read()).hasToString("+OK");
                assertThat(server.program.awaitExit()).isZero();
            }
        }
        try (var server = Server.builder().directive("dir", dir.toString()).start()) {
            assertThat(server.call("EXISTS", "earlier", "first", "last").integer()).isEqualTo(3);
        }
    }

    @Test
    void sigintHasItsOwnOptionsAndAnAbortedSignalLeavesNoTrace() throws IOException {
        String options = "--save '' --shutdown-on-sigint save --enable-debug-command yes";
        try (var server = new Standalone(dir, options);
                var client = server.connect()) {
            client.ok("SET", "k", "v");
            client.ok("DEBUG", "PAUSE-CRON", "1");
            server.signal("TERM");
            Await.untilEquals("OK", () -> client.call("SHUTDOWN", "ABORT").text());
            client.ok("DEBUG", "PAUSE-CRON", "0");
            client.ok("DEBUG", "RELOAD");
            Files.delete(dir.resolve("dump.rdb"));

            server.signal("INT");

            assertThat(server.program.awaitExit()).isZero();
            assertThat(dir.resolve("dump.rdb")).exists();
        }
    }

    @Test
    void sigintDuringAShutdownExitsAtOnceAndAbortTakesASignalBack() throws IOException {
        try (var server = new Standalone(dir, "--busy-reply-threshold 1");
                var caller = server.connect();
                RespClient other = server.connect()) {
            caller.send("EVAL", "redis.call('SET', 'k', 1) while true do end", "0");
            Await.poll(() -> other.call("PING").text(), text -> text.startsWith("BUSY"));
            server.signal("TERM");
            server.awaitLog(WAITS);
            other.ok("SHUTDOWN", "ABORT");
            server.signal("INT");
            server.awaitLog("Received SIGINT scheduling");

            server.signal("INT");

            assertThat(server.program.awaitExit()).isOne();
            assertThat(dir.resolve("dump.rdb")).doesNotExist();
        }
    }

    @Test
    void sigtermWaitsForTheFirstAofWhileTheServerGoesOn() throws IOException {
        try (var server = new Standalone(dir, "--save '' --rdb-key-save-delay 100000");
                var client = server.connect()) {
            client.call("EVAL", "for i = 1, 1000 do redis.call('SET', i, i) end", "0");
            client.ok("CONFIG", "SET", "appendonly", "yes");
            server.signal("TERM");
            server.awaitLog("Writing initial AOF, can't exit");
            client.ok("SET", "late", "v");
            client.ok("CONFIG", "SET", "rdb-key-save-delay", "0");
            assertThat(server.program.awaitExit()).isZero();
        }
        try (var server =
                Server.builder().directive("dir", "" + dir).directive("appendonly yes").start()) {
            assertThat(server.call("DBSIZE").integer()).isEqualTo(1001);
        }
    }

    @Test
    void aForcedStopThatCannotSaveHasStatusOne() throws IOException {
        Files.createDirectories(dir.resolve("temp-dump.rdb/in the way"));
        try (var server = new Standalone(dir, "");
                var client = server.connect()) {
            assertThat(client.call("SHUTDOWN", "FORCE")).isEqualTo(Reply.CLOSED);
            assertThat(server.program.awaitExit()).isOne();
            assertThat(server.program.output()).contains("data unsaved");
        }
    }
}
