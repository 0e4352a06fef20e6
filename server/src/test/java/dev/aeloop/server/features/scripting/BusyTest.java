package dev.aeloop.server.features.scripting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.Backend;
import dev.aeloop.server.Server;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class BusyTest {
    private static final String BACKENDS = "dev.aeloop.Backend#available";
    private static final String ENDLESS = "while true do end";
    private static final String ENDLESS_WRITER = "redis.call('set', 'k', 'v') " + ENDLESS;
    private static final String KILLED = "-ERR Script killed by user with SCRIPT KILL...";

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void othersGetBusyUntilTheScriptIsKilled(Backend backend) throws IOException {
        try (var server = impatient(backend)) {
            RespClient other = server.connect();
            for (String script :
                    List.of(
                            ENDLESS,
                            "while true do pcall(function() " + ENDLESS + " end) end",
                            "while true do coroutine.resume(coroutine.create(function() "
                                    + ENDLESS
                                    + " end)) end")) {
                server.client.send("EVAL", script, "0");
                assertThat(awaitBusy(other)).endsWith("only call SCRIPT KILL or SHUTDOWN NOSAVE.");
                assertThat(server.connect().call("GET", "k").text()).startsWith("BUSY ");
                assertThat(other.call("FUNCTION", "KILL").text()).startsWith("BUSY ");
                other.ok("SCRIPT", "KILL");
                assertThat(server.client.read().toString()).startsWith(KILLED);
                assertEquals("+PONG", other.call("PING").toString());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "local function f() return f() end f()",
                "local function f() while true do end end while true do xpcall(f, f) end",
                "while true do redis.pcall('get', 'k') end",
                "table.sort({1, 2}, function() while true do end end)",
                "return setmetatable({}, {__index = function() while true do end end}).x",
                "return string.find(('a'):rep(300), '.-.-.-.-.-.-.-b')",
                "load(function() return ' ' end)",
                // It ends at once, but its result is slow to write, and far too long.
                "local s = {('x'):rep(900):byte(1, -1)} for i = 1, 899 do s[i] = nil end"
                        + " local t = {set = s} for i = 1, 60 do t = {t, t} end return t"
            })
    void everyKindOfLongWorkCanBeKilled(String script) throws IOException {
        try (var server = impatient(Backend.AUTO)) {
            RespClient other = server.connect();
            server.client.send("EVAL", script, "0");
            awaitBusy(other);
            other.ok("SCRIPT", "KILL");
            assertThat(server.client.read().toString()).startsWith(KILLED);
            assertEquals(":1", server.eval("return 1"));
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void aFunctionIsShownAndKilled(Backend backend) throws IOException {
        try (var server = impatient(backend)) {
            RespClient other = server.connect();
            server.client.call(
                    "FUNCTION",
                    "LOAD",
                    "#!lua name=lib\nredis.register_function('spin', function() "
                            + ENDLESS
                            + " end)");
            server.client.send("FCALL", "spin", "0", "argument");
            assertThat(awaitBusy(other)).contains("only call FUNCTION KILL");
            assertThat(other.call("SCRIPT", "KILL").text()).startsWith("BUSY ");
            Reply running = other.call("FUNCTION", "STATS").fields().get("running_script");
            assertThat(running.fields().get("command").texts())
                    .containsExactly("FCALL", "spin", "0", "argument");
            other.ok("FUNCTION", "KILL");
            assertThat(server.client.read().toString()).startsWith(KILLED);
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void theCallersOtherRequestsKeepTheirOrder(Backend backend) throws IOException {
        try (var server = impatient(backend)) {
            RespClient other = server.connect();
            server.client.sendRaw(
                    "ECHO before\r\n" + RespClient.encode("EVAL", ENDLESS, "0") + "ECHO with\r\n");
            awaitBusy(other);
            server.client.send("ECHO", "during");
            awaitBusy(other);
            other.ok("SCRIPT", "KILL");
            assertEquals("before", server.client.read().text());
            assertThat(server.client.read().toString()).startsWith(KILLED);
            assertThat(server.client.read(2)).containsExactly("\"with\"", "\"during\"");
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void aScriptOutlastsItsCaller(Backend backend) throws IOException {
        try (var server = impatient(backend)) {
            RespClient other = server.connect();
            server.client.send("EVAL", "while true do redis.call('get', 'k') end", "0");
            awaitBusy(other);
            server.client.close();
            awaitBusy(other);
            other.ok("SCRIPT", "KILL");
            Await.untilEquals("1", () -> other.info("connected_clients"));
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void onlyShutdownNosaveEndsAScriptThatHasWritten(Backend backend) throws IOException {
        try (var server = impatient(backend)) {
            RespClient other = server.connect();
            server.client.send("EVAL", ENDLESS_WRITER, "0");
            awaitBusy(other);
            assertThat(other.call("SCRIPT", "KILL").text()).startsWith("UNKILLABLE ");
            assertThat(other.call("SHUTDOWN").text()).startsWith("BUSY ");
            assertEquals(Reply.CLOSED, other.call("SHUTDOWN", "NOSAVE"));
            assertTrue(server.thread.awaitEnd());
        }
    }

    @Test
    void timeAdvancesInABusyScriptButKeysDoNotExpire() throws IOException {
        String script =
                """
                local function millis()
                    local time = redis.call('time')
                    return time[1] * 1000 + time[2] / 1000
                end
                redis.call('set', 'k', 'v', 'px', 1)
                local start = millis()
                while millis() - start < 20 do end
                return redis.call('pttl', 'k')
                """;
        try (var server = impatient(Backend.AUTO)) {
            assertEquals(":1", server.eval(script));
        }
    }

    @Test
    void closeEndsAnEndlessScript() throws IOException {
        var server =
                Server.builder()
                        .directive("busy-reply-threshold", "1")
                        .directive("loglevel", "nothing")
                        .start();
        try (var caller = RespClient.connect(server.port());
                var other = RespClient.connect(server.port())) {
            try (server) {
                caller.send("EVAL", ENDLESS_WRITER, "0");
                awaitBusy(other);
            }
            assertEquals(Reply.CLOSED, other.read());
        }
    }

    @Test
    void aStopWaitsForAScriptWithinItsThreshold() throws IOException {
        try (var server = new Scripted("--busy-reply-threshold", "60000")) {
            server.client.send(
                    "EVAL",
                    "redis.log(3, 'begun') for i = 1, 3e6 do end redis.log(3, 'done')",
                    "0");
            Await.untilEquals(true, () -> server.log.contains("begun"));
            server.thread.stop();
            assertThat(server.log).contains("done");
        }
    }

    @Test
    void aThresholdOfZeroMakesOthersWaitButNotAStop() throws IOException {
        try (var server = new Scripted("--busy-reply-threshold", "0")) {
            server.client.send(
                    "EVAL", "for i = 1, 1e6 do end redis.log(3, 'well on') " + ENDLESS, "0");
            Await.untilEquals(List.of("well on"), () -> List.copyOf(server.log));
            server.thread.stop();
            assertThat(server.log).anyMatch(line -> line.endsWith("was killed"));
        }
    }

    private static Scripted impatient(Backend backend) throws IOException {
        return new Scripted("--busy-reply-threshold", "1", "--event-backend", backend.toString());
    }

    private static String awaitBusy(RespClient other) {
        String reply = Await.poll(() -> other.call("PING").text(), text -> !text.equals("PONG"));
        assertThat(reply).startsWith("BUSY ");
        return reply;
    }
}
