package dev.aeloop.server.durability.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A base that is made of commands, and the AOF's timestamps. */
class CommandBaseTest {
    private static final String OPTIONS = "--appendonly yes --aof-use-rdb-preamble no";
    private static final String BASE = "appendonlydir/appendonly.aof.2.base.aof";

    @TempDir Path dir;

    @Test
    void everyTypeComesBackAsItWasWhenTheRewriteBegan() throws IOException {
        List<String> expected;
        try (var server = new StoredServer(dir, OPTIONS)) {
            SampleData.add(server.client, "small", 5);
            SampleData.add(server.client, "large", 700);
            String big = "x".repeat(300_000);
            server.client.call("SET", "string", big);
            server.client.call("RPUSH", "list", "a", big, "b");
            server.client.call("SADD", "set", "a", big);
            server.client.call("HSET", "hash", big, big, "1", "2");
            server.client.call("ZADD", "zset", "0.1", big, "1e300", "1", "1e-300", "2");
            server.client.call("XADD", "stream", "1-1", "f", big);
            server.client.call("SET", big, "v", "PX", "100000");

            server.client.sendRaw("BGREWRITEAOF\nRPUSH list c\nAPPEND string y\nDEL large:set\n");
            server.client.read(4);
            StoredServer.awaitRest(server.client);
            expected = SampleData.describe(server.client);
        }

        assertThat(StoredServer.filesIn(dir).get(BASE)).startsWith("*3\r\n$8\r\nFUNCTION");
        assertThat(restarted()).containsExactlyElementsOf(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "XDEL s 2-1",
                "XDEL s 1-1 3-1",
                "XTRIM s MAXLEN 1",
                "XTRIM s MAXLEN 0",
                "XDEL s 1-1 2-1 3-1"
            })
    void entriesThatArePendingButGoneStayPending(String removal) throws IOException {
        List<String> expected;
        try (var server = new StoredServer(dir, OPTIONS)) {
            List.of("1-1", "2-1", "3-1").forEach(id -> server.call("XADD s " + id + " f v"));
            server.call("XGROUP CREATE s g 0");
            server.call("XREADGROUP GROUP g c STREAMS s >");
            server.call(removal);
            server.finish("BGREWRITEAOF");
            expected = SampleData.describe(server.client);
        }

        assertThat(restarted()).isEqualTo(expected);
    }

    @Test
    void aTimestampComesBeforeTheFirstCommandOfEachSecond() throws IOException {
        String first = "#TS:" + ManualTime.START_MILLIS / 1000 + "\r\n";
        String second = "#TS:" + (ManualTime.START_MILLIS / 1000 + 1) + "\r\n";
        try (var server = new StoredServer(dir, OPTIONS)) {
            server.call("CONFIG SET aof-timestamp-enabled yes");
            server.finish("BGREWRITEAOF");
            server.call("INCR n");
            server.call("INCR n");
            server.time.advanceMillis(1000);
            server.client.call("EVAL", "redis.call('INCR', 'n') redis.call('INCR', 'n')", "0");
            server.call("CONFIG SET aof-timestamp-enabled no");
            server.time.advanceMillis(1000);
            server.call("INCR n");
        }

        assertThat(StoredServer.filesIn(dir).get(BASE)).isEqualTo(first);
        String increment = StoredServer.filesIn(dir).get("appendonlydir/appendonly.aof.2.incr.aof");
        assertThat(increment).startsWith(first).contains(second + "*1\r\n$5\r\nMULTI");
        assertThat(increment.lines().filter(line -> line.startsWith("#"))).hasSize(2);
    }

    private List<String> restarted() throws IOException {
        try (var server = new StoredServer(dir, OPTIONS + " --propagation-error-behavior panic")) {
            return SampleData.describe(server.client);
        }
    }
}
