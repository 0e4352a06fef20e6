package dev.aeloop.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an embedded server keeps when the application stops it. */
class CloseTest {
    /** Runs until there is a second client. */
    private static final String WAIT =
            " redis.log(3, 'begun') repeat until redis.call('INFO'):find('connected_clients:2') ";

    private static final String WRITER =
            "redis.call('SET', 'a', 1)" + WAIT + "redis.call('SET', 'b', 1)";

    @TempDir Path dir;

    @Test
    void aServerWithADirSavesOnCloseAndOnRestart() {
        try (Server server = inDir().start()) {
            assertThat(server.call("CONFIG", "GET", "save").items().get(1).text())
                    .isEqualTo("3600 1 300 100 60 10000");
            server.call("SET", "a", "1");
            server.restart(() -> assertThat(savedKeys()).isOne());
            server.call("SET", "b", "1");
        }
        assertThat(savedKeys()).isEqualTo(2);
    }

    @Test
    void anEmptySaveKeepsTheSnapshotAsItIs() {
        try (Server server = inDir().start()) {
            server.call("SET", "a", "1");
        }
        try (Server server = inDir().directive("save", "").start()) {
            server.reset();
            server.call("MSET", "b", "1", "c", "1");
            server.restart();
        }
        assertThat(savedKeys()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"busy-reply-threshold 1", "appendonly yes"})
    void closeWaitsForAScriptThatHasWritten(String directive) {
        try (Server server = logging().directive(directive).start();
                var caller = RespClient.connect(server.port())) {
            caller.send("EVAL", WRITER, "0");
            stopDuringScript(server, server::close);
        }
        assertThat(savedKeys()).isEqualTo(2);
    }

    @Test
    void closeWaitsForAScriptInATransaction() {
        try (Server server = logging().start();
                var caller = RespClient.connect(server.port())) {
            caller.ok("MULTI");
            caller.call("SET", "a", "1");
            caller.call("EVAL", WAIT + "redis.call('SET', 'b', 1)", "0");
            caller.send("EXEC");
            stopDuringScript(server, server::close);
        }
        assertThat(savedKeys()).isEqualTo(2);
    }

    @Test
    void theLogNamesScriptKillUntilTheScriptHasWritten() {
        try (Server server = logging().start();
                var caller = RespClient.connect(server.port())) {
            caller.ok("MULTI");
            caller.call("EVAL", WAIT + "redis.call('SET', 'a', 1) while true do end", "0");
            caller.send("EXEC");
            awaitLog("begun");
            int port = server.port();
            CompletableFuture<Void> closing = stopInBackground(server::close);
            awaitLog("SCRIPT KILL");
            assertThat(log()).doesNotContain("NOSAVE");

            try (var other = RespClient.connect(port)) {
                awaitLog("SHUTDOWN NOSAVE");
                other.send("SHUTDOWN", "NOSAVE");
                closing.join();
            }
        }
    }

    @Test
    void scriptKillEndsTheWaitAndTheWholeTransactionIsSaved() {
        try (Server server = logging().start();
                var caller = RespClient.connect(server.port());
                var other = RespClient.connect(server.port())) {
            caller.ok("MULTI");
            caller.call("SET", "a", "1");
            caller.call("EVAL", "redis.log(3, 'begun') while true do end", "0");
            caller.call("SET", "b", "1");
            caller.send("EXEC");
            awaitLog("begun");
            CompletableFuture<Void> closing = stopInBackground(server::close);
            awaitLog("SCRIPT KILL");

            other.send("SCRIPT", "KILL");

            closing.join();
        }
        assertThat(savedKeys()).isEqualTo(2);
    }

    @Test
    void closeEndsARestartThatWaitsForAnEndlessScript() {
        try (Server server = logging().directive("save", "").start();
                var caller = RespClient.connect(server.port())) {
            caller.send(
                    "EVAL", "redis.call('SET', 'a', 1) redis.log(3, 'begun') while 1 do end", "0");
            awaitLog("begun");
            CompletableFuture<Void> restarting = stopInBackground(server::restart);
            awaitLog("Shutdown waits");

            stopInBackground(server::close).join();

            restarting.join();
            assertThatThrownBy(() -> server.call("PING")).hasMessage("the server is closed");
        }
    }

    @Test
    void restartKeepsAWholeScriptEvenWithNoFile() {
        try (Server server = logging().directive("save", "").start();
                var caller = RespClient.connect(server.port())) {
            caller.send("EVAL", WRITER, "0");
            stopDuringScript(server, server::restart);
            assertThat(server.call("DBSIZE").integer()).isEqualTo(2);
        }
    }

    @Test
    void closeKillsAScriptThatHasNotWrittenAndSaves() {
        try (Server server = logging().start();
                var caller = RespClient.connect(server.port())) {
            caller.ok("SET", "a", "1");
            caller.send("EVAL", WAIT, "0");
            awaitLog("begun");
            stopInBackground(server::close).join();
        }
        assertThat(savedKeys()).isOne();
    }

    @Test
    void shutdownNosaveEndsTheWaitAndAbortDoesNot() {
        try (Server server = logging().start();
                var caller = RespClient.connect(server.port());
                var other = RespClient.connect(server.port())) {
            caller.send(
                    "EVAL", "redis.call('SET', 'a', 1) redis.log(3, 'begun') while 1 do end", "0");
            awaitLog("begun");
            CompletableFuture<Void> closing = stopInBackground(server::close);
            awaitLog("Shutdown waits");

            assertThat(other.call("SHUTDOWN", "ABORT").text()).contains("no longer");
            other.send("SHUTDOWN", "NOSAVE");

            closing.join();
        }
        assertThat(dir.resolve("dump.rdb")).doesNotExist();
    }

    @Test
    void closeWaitsForALaggingReplica() {
        try (Server primary =
                        logging()
                                .directive("repl-diskless-sync-delay 0")
                                .directive("shutdown-timeout 600")
                                .start();
                Server replica =
                        Server.builder()
                                .directive("replicaof", primary.host(), "" + primary.port())
                                .directive("loglevel nothing")
                                .start();
                var client = RespClient.connect(primary.port())) {
            client.ok("SET", "k", "old");
            assertThat(client.call("WAIT", "1", "0")).hasToString(":1");
            assertThat(client.info("connected_clients")).as("replicas are left out").isEqualTo("1");
            replica.call("CLIENT", "PAUSE", "600000");
            client.ok("SET", "k", "new");

            CompletableFuture<Void> closing = stopInBackground(primary::close);

            awaitLog("Waiting for replicas");
            assertThat(Long.parseLong(client.info("shutdown_in_milliseconds"))).isPositive();
            replica.call("CLIENT", "UNPAUSE");
            closing.join();
            assertThat(replica.call("GET", "k").text()).isEqualTo("new");
        }
    }

    private void stopDuringScript(Server server, Runnable stop) {
        int port = server.port();
        awaitLog("begun");
        CompletableFuture<Void> stopping = stopInBackground(stop);
        awaitLog("Shutdown waits");
        try (var unused = RespClient.connect(port)) {
            stopping.join();
        }
    }

    private static CompletableFuture<Void> stopInBackground(Runnable stop) {
        return CompletableFuture.runAsync(stop, task -> new Thread(task).start());
    }

    private Server.Builder inDir() {
        return Server.builder().directive("dir", dir.toString());
    }

    private Server.Builder logging() {
        return inDir().directive("logfile log").directive("busy-reply-threshold 1");
    }

    private long savedKeys() {
        try (Server server = inDir().directive("save", "").start()) {
            return server.call("DBSIZE").integer();
        }
    }

    private void awaitLog(String text) {
        assertThat(Await.poll(this::log, log -> log.contains(text))).contains(text);
    }

    private String log() {
        try {
            return Files.readString(dir.resolve("log"));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
