package dev.aeloop.server.wire;

import static dev.aeloop.server.testing.RespClient.encode;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.sun.management.ThreadMXBean;
import dev.aeloop.server.Server;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How bytes become commands. */
class RequestTest {
    private static final int MB = 1 << 20;

    @AutoClose private Server server;
    @AutoClose private RespClient client;
    @AutoClose private RespClient other;

    @BeforeEach
    void start() throws IOException {
        server = Server.start();
        client = RespClient.connect(server.port());
        other = RespClient.connect(server.port());
    }

    @Test
    void inlineCommandsEndWithEitherLineEnding() {
        client.sendRaw("PING\r\n  set\tk   v \nGET k\r\n");

        assertThat(client.read(3)).containsExactly("+PONG", "+OK", "\"v\"");
    }

    @Test
    void inlineArgumentsMayBeQuoted() {
        client.sendRaw("ECHO \"a b\\x00\\n\"\r\nECHO 'it\\'s \\n'\r\nECHO \"\"\r\n");

        assertEquals(Reply.bulk("a b\0\n"), client.read());
        assertEquals(Reply.bulk("it's \\n"), client.read());
        assertEquals(Reply.bulk(""), client.read());
    }

    @ParameterizedTest
    @ValueSource(strings = {"\r\n", "\n", " \t \r\n", "*0\r\n", "*-1\r\n", "*-99999999999\r\n"})
    void anEmptyRequestGetsNoReply(String request) {
        client.sendRaw(request.repeat(100) + encode("PING"));

        assertEquals("+PONG", client.read().toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"SUBSCRIBE", "UNSUBSCRIBE"})
    void anUnknownCommandObeysReplyOffAfterAnotherClientsConfirmation(String command) {
        client.sendRaw("PING\nCLIENT REPLY OFF\n");
        assertThat(client.read()).hasToString("+PONG");
        other.call(command, "news");

        client.sendRaw("NOSUCH\nCLIENT REPLY ON\n");

        assertThat(client.read()).hasToString("+OK");
    }

    @Test
    void aLongPipelineIsAnsweredInOrder() {
        int count = 30_000;
        String requests = (encode("INCR", "n") + "INCR n\r\n").repeat(count / 2);

        var sending = CompletableFuture.runAsync(() -> client.sendRaw(requests));

        for (int i = 1; i <= count; i++) {
            assertEquals(i, client.read().integer());
        }
        sending.join();
    }

    @Test
    void aPipelinedCommandSeesWhatThoseBeforeItDid() {
        client.sendRaw("SET k 0\nSELECT 1\nGET k\nSET k 1\nSWAPDB 0 1\nGET k\nFLUSHDB\nGET k\n");

        assertThat(client.read(8))
                .containsExactly("+OK", "+OK", "$-1", "+OK", "+OK", "\"0\"", "+OK", "$-1");
    }

    @Test
    void nothingRunsAfterQuit() {
        client.sendRaw(encode("PING") + encode("QUIT") + encode("SET", "k", "v") + "*x\r\n");

        assertThat(client.read(3)).containsExactly("+PONG", "+OK", "closed");
        assertEquals(0, other.call("DBSIZE").integer());
    }

    @ParameterizedTest
    @ValueSource(strings = {"POST", "PUT"})
    void theBodyOfAWebRequestDoesNotRun(String method) {
        client.sendRaw(method + " / HTTP/1.1\r\nHost: localhost\r\n\r\nSET k v\r\n");

        assertThat(client.read(2)).endsWith("closed");
        assertEquals(0, other.call("DBSIZE").integer());
    }

    @Test
    void requestsMayBeSplitAtAnyByte() {
        String requests =
                encode("SET", "k", "*1\r\n$2\r\nabcd")
                        + "ECHO \"a b\"\r\n*0\r\n"
                        + encode("MGET", "k", "");
        List<String> replies = List.of("+OK", "\"a b\"", "[\"*1\\r\\n$2\\r\\nabcd\" $-1]");

        for (int at = 1; at < requests.length(); at++) {
            sendAlone(client, requests.substring(0, at));
            client.sendRaw(requests.substring(at));
            assertEquals(replies, client.read(3), "split at " + at);
        }
        requests.chars().forEach(b -> sendAlone(client, Character.toString(b)));
        assertEquals(replies, client.read(3));
    }

    @Test
    void theUnfinishedRequestsOfTwoClientsStayApart() {
        try (var second = RespClient.connect(server.port())) {
            sendAlone(client, "*3\r\n$3\r\nSET\r\n$1\r\na\r\n$4\r\n11");
            sendAlone(second, "*3\r\n$3\r\nSET\r\n$1\r\nb\r\n$4\r\n22");
            sendAlone(client, "33\r\nGET a\r\n");
            sendAlone(second, "44\r\nGET b\r\n");

            assertThat(client.read(2)).containsExactly("+OK", "\"1133\"");
            assertThat(second.read(2)).containsExactly("+OK", "\"2244\"");
        }
    }

    static Stream<Arguments> malformedRequests() {
        String endless = "1".repeat(64 * 1024 + 1);
        return Stream.of(
                arguments("invalid multibulk length", "*x\r\n"),
                arguments("invalid multibulk length", "*\r\n"),
                arguments("invalid multibulk length", "*+1\r\n"),
                arguments("invalid multibulk length", "*01\r\n"),
                arguments("invalid multibulk length", "*2147483648\r\n"),
                arguments("invalid multibulk length", "*18446744073709551617\r\n"),
                arguments("expected '$', got ':'", "*1\r\n:1\r\n"),
                arguments("expected '$', got '*'", "*2\r\n$4\r\nECHO\r\n*0\r\n"),
                arguments("expected '$', got ' '", "*1\r\n\r\n"),
                arguments("invalid bulk length", "*1\r\n$x\r\n"),
                arguments("invalid bulk length", "*1\r\n$\r\n"),
                arguments("invalid bulk length", "*1\r\n$-1\r\n"),
                arguments("invalid bulk length", "*1\r\n$04\r\nPING\r\n"),
                arguments("invalid bulk length", "*1\r\n$536870913\r\n"),
                arguments("invalid bulk length", "*1\r\n$4294967300\r\nPING\r\n"),
                arguments("unbalanced quotes in request", "ECHO \"a\r\n"),
                arguments("unbalanced quotes in request", "ECHO 'a'b\r\n"),
                arguments("too big inline request", endless),
                arguments("too big mbulk count string", "*" + endless),
                arguments("too big bulk count string", "*1\r\n$" + endless));
    }

    @ParameterizedTest(name = "{index}: {0}")
    @MethodSource("malformedRequests")
    void aProtocolErrorFollowsEarlierRepliesAndClosesOnlyThatConnection(
            String error, String request) {
        client.sendRaw(encode("INCR", "n") + "INCR n\r\n" + request);

        assertThat(client.read(4))
                .containsExactly(":1", ":2", "-ERR Protocol error: " + error, "closed");
        assertEquals(3, other.call("INCR", "n").integer());
    }

    @Test
    void nothingRunsAfterAProtocolError() {
        client.sendRaw("*x\r\n" + encode("SET", "k", "v"));

        assertThat(client.read(2)).endsWith("closed");
        assertEquals(0, other.call("DBSIZE").integer());
    }

    @Test
    void protoMaxBulkLenBoundsAnArgument() {
        other.ok("CONFIG", "SET", "proto-max-bulk-len", "1mb");
        client.ok("SET", "k", "v".repeat(MB));

        client.sendRaw("*1\r\n$" + (MB + 1) + "\r\n");

        assertThat(client.read(2))
                .containsExactly("-ERR Protocol error: invalid bulk length", "closed");
    }

    @Test
    void aClientPastItsQueryBufferLimitIsClosed() {
        other.ok("CONFIG", "SET", "client-query-buffer-limit", "1mb");

        client.sendRaw("*1\r\n$" + 8 * MB + "\r\n" + "v".repeat(MB + 1));

        assertEquals(Reply.CLOSED, client.read());
        assertEquals("+PONG", other.call("PING").toString());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"*2147483647\r\n$1\r\na\r\n", "*100000000\r\n", "*1\r\n$536870912\r\na"})
    void aDeclaredSizeAllocatesLittle(String start) {
        long before = allocatedBytes();

        sendAlone(client, start);
        sendAlone(client, "$");

        assertThat(allocatedBytes() - before).isLessThan(32L * MB);
        assertEquals("2", other.info("connected_clients"));
    }

    @ParameterizedTest
    @ValueSource(ints = {255, 256, 16_383, 16_384, 65_535, 65_536, 65_537, 3 * MB})
    void longKeysAndValuesComeBackIntact(int length) {
        String key = randomBytes(length, 1);
        String value = randomBytes(length, 2);

        client.ok("SET", key, value);
        client.ok("SET", "short", value);

        assertTrue(List.of(value, value).equals(other.call("MGET", key, "short").texts()));
        assertEquals(1, other.call("DEL", "short").integer());
        assertTrue(key.equals(other.call("RANDOMKEY").text()));
    }

    @Test
    void aCommandMayHaveVeryManyArguments() {
        int pairs = 50_000;
        Stream<String> arguments = IntStream.range(0, 2 * pairs).mapToObj(Integer::toString);

        client.ok(Stream.concat(Stream.of("MSET"), arguments).toArray(String[]::new));

        assertEquals(pairs, client.call("DBSIZE").integer());
        assertThat(client.call("MGET", "0", "99998").texts()).containsExactly("1", "99999");
    }

    /** Two round trips span a whole tick, so the server reads these bytes before any others. */
    private void sendAlone(RespClient sender, String bytes) {
        sender.sendRaw(bytes);
        other.call("PING");
        other.call("PING");
    }

    private static long allocatedBytes() {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long heap = LongStream.of(threads.getThreadAllocatedBytes(threads.getAllThreadIds())).sum();
        return heap
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }

    private static String randomBytes(int length, long seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return new String(bytes, ISO_8859_1);
    }
}
