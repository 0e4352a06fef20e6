package dev.aeloop.server.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.Server;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** A long string is sent with no copy, and its reply still shows it as the command found it. */
@ParameterizedClass(name = "io-threads {0}")
@ValueSource(strings = {"1", "2"})
class LargeRepliesTest {
    private static final String OLD = "o".repeat(100_000);

    private static final List<List<String>> EDITS =
            List.of(
                    List.of("SET", "k", "n".repeat(OLD.length())),
                    List.of("SET", "k", "n".repeat(OLD.length()), "KEEPTTL"),
                    List.of("MSET", "k", "n".repeat(OLD.length())),
                    List.of("SETRANGE", "k", "99999", "n"),
                    List.of("APPEND", "k", "n"),
                    List.of("SETBIT", "k", "799999", "0"),
                    List.of("BITFIELD", "k", "SET", "u8", "#99999", "0"),
                    List.of("BITOP", "NOT", "k", "k"),
                    List.of("DEL", "k"));

    @Parameter private String ioThreads;
    @AutoClose private Server server;
    @AutoClose private RespClient client;

    @BeforeEach
    void start() throws IOException {
        server = Server.builder().directive("io-threads", ioThreads).start();
        client = RespClient.connect(server.port());
        client.ok("SET", "k", OLD);
    }

    @Test
    void anEditLaterInTheTransactionDoesNotShow() {
        for (List<String> edit : EDITS) {
            client.ok("SET", "k", OLD);
            client.ok("MULTI");
            client.call("GET", "k");
            client.call(edit.toArray(String[]::new));
            client.call("GET", "k");
            List<Reply> replies = client.call("EXEC").items();
            assertTrue(OLD.equals(replies.get(0).text()), edit.get(0));
            assertTrue(!OLD.equals(replies.get(replies.size() - 1).text()), edit.get(0));
        }
    }

    @Test
    void anotherClientsEditDoesNotShowInAReplyThatHasYetToLeave() {
        String[] request = ("MGET" + " k".repeat(80)).split(" ");
        try (var slow = RespClient.connect(server.port())) {
            for (List<String> edit : EDITS) {
                client.ok("SET", "k", OLD);
                client.ok("CONFIG", "RESETSTAT");
                slow.send(request);
                Await.untilEquals(true, () -> client.info("cmdstat_mget") != null);
                client.call(edit.toArray(String[]::new));
                assertTrue(
                        slow.read().items().stream().allMatch(item -> OLD.equals(item.text())),
                        edit.get(0));
            }
        }
    }

    @Test
    void aSilencedReplyLeavesNothingBehind() {
        client.sendRaw(
                "CLIENT REPLY SKIP\nGET k\nCLIENT REPLY OFF\nGET k\nCLIENT REPLY ON\nPING\n");
        assertThat(client.read(2)).containsExactly("+OK", "+PONG");
    }

    @Test
    void aScriptGetsTheWholeString() {
        String script = "return #redis.call('GET', 'k') + #redis.call('MGET', 'k')[1]";
        assertEquals(2L * OLD.length(), client.call("EVAL", script, "0").integer());
    }

    @Test
    void itCountsTowardsTheOutputLimit() {
        client.ok("CONFIG", "SET", "client-output-buffer-limit", "normal 150000 0 0");
        assertEquals(OLD.length(), client.call("GET", "k").text().length());
        assertEquals(Reply.CLOSED, client.call("MGET", "k", "k"));
    }
}
