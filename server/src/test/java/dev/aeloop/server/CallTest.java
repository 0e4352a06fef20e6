package dev.aeloop.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CallTest {
    private static final String ENDLESS = "while true do end";

    @AutoClose private final Server server = Server.start();

    @AutoClose private final RespClient client = RespClient.connect(server.port());

    CallTest() throws IOException {}

    @Test
    void repliesGiveTheirContent() {
        assertThat(server.call("SET", "café", "crème").text()).isEqualTo("OK");
        assertThat(server.call("STRLEN", "café").integer()).isEqualTo(6);
        assertThat(server.call("GET", "café").text()).isEqualTo("crème");
        assertThat(server.call("GET", "absent").isNull()).isTrue();
        assertThat(server.call("INCR", "n").text()).isEqualTo("1");
        assertThat(server.call("GET", "n").integer()).isEqualTo(1);
        Reply nested = server.call("EVAL", "return {'a\\n', {1, false}, {}}", "0");
        assertThat(nested).hasToString("[\"a\\n\", [1, null], []]");
        assertThat(nested.items().get(0))
                .isEqualTo(server.call("ECHO", "a\n"))
                .hasSameHashCodeAs(server.call("ECHO", "a\n"))
                .isNotEqualTo(server.call("ECHO", "b"));
    }

    @Test
    void bytesStayAsTheyAre() {
        byte[] value = {0, -1, '\r', '\n'};
        Reply reply = server.call("ECHO".getBytes(UTF_8), value);
        reply.bytes()[0] = 1;
        assertThat(reply.bytes()).isEqualTo(value);
    }

    /** No transcript can hold this: about one Redis process in 256 runs it as GET. */
    @Test
    void aZeroByteDoesNotEndACommandsName() throws IOException {
        assertThat(client.call("GET\0", "a\0b").text())
                .isEqualTo("ERR unknown command 'GET', with args beginning with: 'a' ");
    }

    @Test
    void wrongQuestionShowsTheReply() {
        assertThatThrownBy(server.call("GET", "k")::text)
                .hasMessage("the reply is not a string: null");
        assertThatThrownBy(server.call("PING")::integer)
                .hasMessage("the reply is not an integer: \"PONG\"");
        assertThatThrownBy(server.call("DBSIZE")::items).hasMessage("the reply is not an array: 0");
        assertThatThrownBy(() -> server.call(new String[0]))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void errorIsThrownWhereItIsRead() {
        assertThatThrownBy(() -> server.call("NONSENSE"))
                .isInstanceOf(ReplyException.class)
                .hasMessageStartingWith("ERR unknown command 'NONSENSE'");
        server.call("MULTI");
        server.call("SET", "k", "v");
        server.call("INCR", "k");
        List<Reply> replies = server.call("EXEC").items();
        assertThat(replies)
                .hasToString("[\"OK\", (error) ERR value is not an integer or out of range]");
        assertThatThrownBy(replies.get(replies.size() - 1)::integer)
                .isInstanceOf(ReplyException.class);
    }

    @Test
    void callersShareOneUnlistedConnection() {
        CompletableFuture.runAsync(() -> server.call("SELECT", "3")).join();
        IntStream.range(0, 400).parallel().forEach(unused -> server.call("INCR", "n"));
        client.ok("SELECT", "3");
        assertThat(client.call("GET", "n").text()).isEqualTo("400");
        assertThat(server.call("CLIENT", "LIST").text().lines()).hasSize(1);
    }

    @Test
    void neverBlocksButWakesOthers() {
        assertThat(server.call("BLPOP", "jobs", "0").isNull()).isTrue();
        assertThat(server.call("XREAD", "BLOCK", "0", "STREAMS", "s", "$").isNull()).isTrue();
        assertThat(server.call("WAIT", "1", "0").integer()).isZero();
        client.send("BLPOP", "jobs", "0");
        Await.untilEquals(true, () -> server.call("INFO").text().contains("blocked_clients:1"));
        server.call("RPUSH", "jobs", "one");
        assertThat(client.read()).hasToString("[\"jobs\" \"one\"]");
    }

    @Test
    void passesAPause() {
        server.call("CLIENT", "PAUSE", "600000");
        client.send("GET", "k");
        server.call("SET", "k", "v");
        server.call("CLIENT", "UNPAUSE");
        assertThat(client.read().text()).isEqualTo("v");
    }

    @Test
    void aFailoverRefusesWritesAndKeepsTheSelectedDatabase() {
        server.call("SELECT", "1");
        server.call("SET", "k", "old");
        beginFailover();
        assertThatThrownBy(() -> server.call("SET", "k", "new"))
                .hasMessage("ERR writes are on hold until the replicas have caught up");
        assertThat(server.call("GET", "k").text()).isEqualTo("old");
    }

    @Test
    void aResetEndsAFailover() {
        beginFailover();
        server.reset();
        assertThat(server.call("SET", "k", "v").text()).isEqualTo("OK");
    }

    /** The replica never acknowledges, so the failover lasts. */
    private void beginFailover() {
        client.ok("REPLCONF", "capa", "eof");
        client.send("PSYNC", "?", "-1");
        Await.untilEquals(true, () -> server.call("INFO").text().contains("connected_slaves:1"));
        server.call("FAILOVER");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"SUBSCRIBE a", "MONITOR", "HELLO 3", "QUIT", "CLIENT REPLY OFF", "POST"})
    void refusesWhatNeedsASocket(String command) {
        assertThatThrownBy(() -> server.call(command.split(" ")))
                .isInstanceOf(ReplyException.class)
                .hasMessageEndingWith("needs a client with a socket");
        assertThat(server.call("PING").text()).isEqualTo("PONG");
    }

    @Test
    void killsAClientsBusyScript() {
        server.call("CONFIG", "SET", "busy-reply-threshold", "1");
        client.send("EVAL", ENDLESS, "0");
        awaitBusy();
        assertThatThrownBy(() -> server.advanceTime(Duration.ZERO)).hasMessageContaining("busy");
        server.call("SCRIPT", "KILL");
        assertThat(client.read().text()).contains("killed");
    }

    @Test
    void killsAnotherCallersBusyScript() {
        server.call("CONFIG", "SET", "busy-reply-threshold", "1");
        var script = CompletableFuture.runAsync(() -> server.call("EVAL", ENDLESS, "0"));
        awaitBusy();
        server.call("SCRIPT", "KILL");
        assertThatThrownBy(script::join).hasMessageContaining("killed");
    }

    @Test
    void writeIsInTheLogOnReturn(@TempDir Path folder) throws IOException {
        try (Server logged =
                Server.builder()
                        .directive("dir", folder.toString())
                        .directive("appendonly", "yes")
                        .directive("appendfsync", "always")
                        .start()) {
            for (int i = 0; i < 10; i++) {
                logged.call("SET", "k", "value" + i);
                assertThat(folder.resolve("appendonlydir/appendonly.aof.1.incr.aof"))
                        .content()
                        .endsWith("value" + i + "\r\n");
            }
        }
    }

    @Test
    void closingLeavesNoCallerWaiting() {
        var caller =
                CompletableFuture.runAsync(() ->
                        Stream.generate(() -> server.call("INCR", "n")).forEach(unused -> {}));
        Await.untilEquals(false, () -> server.call("GET", "n").isNull());
        server.close();
        assertThatThrownBy(caller::join).hasCauseInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> server.call("PING")).hasMessage("the server is closed");
    }

    private void awaitBusy() {
        Await.untilEquals(
                true,
                () -> {
                    try {
                        return server.call("PING").isNull();
                    } catch (ReplyException e) {
                        return e.getMessage().startsWith("BUSY");
                    }
                });
    }
}
