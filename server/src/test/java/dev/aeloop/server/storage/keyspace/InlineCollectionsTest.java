package dev.aeloop.server.storage.keyspace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A small collection lies in its key's entry, and is edited there. */
class InlineCollectionsTest {
    @AutoClose private LocalServer server;
    private RespClient client;

    @BeforeEach
    void start() throws IOException {
        server = new LocalServer(new ManualTime(), "--save", "");
        client = server.client;
    }

    @ParameterizedTest
    @CsvSource({
        "HSET k a 1 b 2, HSET k c 3, HGETALL k, a 1 b 2 c 3, listpack",
        "SADD k -70000 5, SADD k 2, SMEMBERS k, -70000 2 5, intset",
        "SADD k b a, SADD k c, SMEMBERS k, b a c, listpack",
        "ZADD k 2 b 1.5 a, ZADD k 0 c, ZRANGE k 0 -1 WITHSCORES, c 0 a 1.5 b 2, listpack",
        "LPUSH k b a, RPUSH k c, LRANGE k 0 -1, a b c, listpack"
    })
    void itKeepsItsContentEncodingAndTtl(
            String create, String edit, String read, String content, String encoding) {
        client.call(create.split(" "));
        client.call("EXPIRE", "k", "100");
        String type = client.call("TYPE", "k").text();
        assertInline("k");
        client.call(edit.split(" "));
        assertInline("k");
        client.call("COPY", "k", "copy");
        assertInline("copy");
        client.ok("RENAME", "copy", "k");
        assertInline("k");

        assertEquals(type, client.call("TYPE", "k").text());
        assertEquals(encoding, client.call("OBJECT", "ENCODING", "k").text());
        assertEquals(100, client.call("TTL", "k").integer());
        for (String request :
                List.of("GET k", "APPEND k x", "STRLEN k", "SETBIT k 1 1", "XLEN k")) {
            assertInline("k");
            assertThat(client.call(request.split(" ")).text()).startsWith("WRONGTYPE");
        }
        assertThat(client.call(read.split(" ")).items())
                .map(Reply::text)
                .containsExactly(content.split(" "));
    }

    @Test
    void oneThatOutgrowsItsEntryComesBackWhenItShrinks() {
        client.call("RPUSH", "k", "a");
        long usage = client.call("MEMORY", "USAGE", "k").integer();
        for (int i = 0; i < 10; i++) {
            client.call("RPUSH", "k", "x".repeat(2000));
        }
        client.ok("LTRIM", "k", "0", "0");
        assertInline("k");
        assertEquals(usage, client.call("MEMORY", "USAGE", "k").integer());
    }

    private void assertInline(String key) {
        server.inside(core -> {
            Value value =
                    core.keyspace().database(0).value(Bytes.of(key), Value.class, Access.PEEK);
            assertThat(value.pages().pageBytes()).isZero();
        });
    }
}
