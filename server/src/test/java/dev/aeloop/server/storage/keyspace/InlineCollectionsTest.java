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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A small collection looks the same to a client, whether it is stored inline or as an object. */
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
        inlineAndCheck("k");
        client.call(edit.split(" "));
        inlineAndCheck("k");
        client.call("COPY", "k", "copy");
        inlineAndCheck("copy");
        client.ok("RENAME", "copy", "k");
        inlineAndCheck("k");

        assertEquals(type, client.call("TYPE", "k").text());
        assertEquals(encoding, client.call("OBJECT", "ENCODING", "k").text());
        assertEquals(100, client.call("TTL", "k").integer());
        for (String request :
                List.of("GET k", "APPEND k x", "STRLEN k", "SETBIT k 1 1", "XLEN k")) {
            inlineAndCheck("k");
            assertThat(client.call(request.split(" ")).text()).startsWith("WRONGTYPE");
        }
        assertThat(client.call(read.split(" ")).items())
                .map(Reply::text)
                .containsExactly(content.split(" "));
    }

    @Test
    void onlyTheNewestStayObjectsEvenInsideOneScript() {
        var objects = new AtomicInteger();
        String script = "for i = 0, 999 do redis.call('hset', i, 'f', i) end";
        client.call("EVAL", script, "0");
        server.inside(core -> {
            KeyTable table = core.keyspace().database(0).table;
            IntStream.range(0, 1000)
                    .filter(i -> table.heapValue(table.find(Bytes.of("" + i))) != null)
                    .forEach(unused -> objects.incrementAndGet());
        });
        assertThat(objects.get()).isLessThanOrEqualTo(64);
        assertEquals("7", client.call("HGET", "7", "f").text());
    }

    @Test
    void aKeyThatACommandNamesTwiceIsOneObject() {
        client.call("RPUSH", "k", "a", "b");
        inlineAndCheck("k");
        server.inside(core -> {
            Database db = core.keyspace().database(0);
            assertThat(db.read(Bytes.of("k"), Value.class))
                    .isSameAs(db.read(Bytes.of("k"), Value.class));
        });
        inlineAndCheck("k");
        client.call("LMOVE", "k", "k", "LEFT", "RIGHT");
        assertEquals("b", client.call("LINDEX", "k", "0").text());
    }

    @Test
    void readingCostsNoMemoryAndOutgrowingGivesTheRoomBack() {
        client.call("RPUSH", "k", "x".repeat(2000));
        inlineAndCheck("k");
        server.inside(core -> {
            long bytes = core.keyspace().memoryBytes();
            core.keyspace().database(0).read(Bytes.of("k"), Value.class);
            assertEquals(bytes, core.keyspace().memoryBytes());
        });
        client.call("RPUSH", "k", "x".repeat(2000));
        server.inside(core -> {
            core.keyspace().compactStep();
            assertThat(core.keyspace().database(0).table.slabs.liveBytes()).isLessThan(32);
        });
        assertEquals(2, client.call("LLEN", "k").integer());
    }

    private void inlineAndCheck(String key) {
        server.inside(core -> {
            core.keyspace().compactStep();
            KeyTable table = core.keyspace().database(0).table;
            assertThat(table.inlineKind(table.find(Bytes.of(key)))).isNotNull();
        });
    }
}
