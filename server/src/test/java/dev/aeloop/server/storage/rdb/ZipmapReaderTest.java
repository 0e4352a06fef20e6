package dev.aeloop.server.storage.rdb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Server;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.RealRedis;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ZipmapReaderTest {
    private static final int TYPE = 9;

    private static List<Map<String, String>> hashes() {
        Map<String, String> many = new HashMap<>();
        for (int i = 0; i < 600; i++) {
            many.put("f" + i, "" + i);
        }
        return List.of(
                Map.of("a", "1", "", "empty name", "empty value", ""),
                Map.of("x".repeat(253), "y".repeat(254), "z".repeat(70_000), "\377"),
                many);
    }

    /** Pads each value by up to 3 bytes, which look like end marks. */
    private static Bytes zipmap(Map<String, String> hash) {
        var out = new RdbOutput(false);
        out.code(Math.min(hash.size(), 0xfe));
        hash.forEach((field, value) -> {
            int padding = field.length() % 4;
            length(field, out);
            out.raw(latin(field));
            length(value, out);
            out.code(padding);
            out.raw(latin(value + "\377".repeat(padding)));
        });
        out.code(0xff);
        return out.view();
    }

    private static Bytes latin(String text) {
        return new Bytes().point(text.getBytes(ISO_8859_1), 0, text.length());
    }

    private static void length(String string, RdbOutput out) {
        out.code(Math.min(string.length(), 0xfe));
        if (string.length() >= 0xfe) {
            out.fixed(string.length(), Integer.BYTES);
        }
    }

    private static void assertRestores(RespClient client) {
        for (Map<String, String> hash : hashes()) {
            var body = new RdbOutput(true);
            body.code(TYPE);
            body.string(zipmap(hash));
            String payload = Samples.text(Samples.seal(body.view().toArray()).toArray());
            client.ok("RESTORE", "h", "0", payload, "REPLACE");
            Map<String, String> read = new HashMap<>();
            client.call("HGETALL", "h").fields().forEach((k, v) -> read.put(k, v.text()));
            assertThat(read).isEqualTo(hash);
        }
    }

    @Test
    void payloadsRestore() throws IOException {
        try (var server = new LocalServer(new ManualTime())) {
            assertRestores(server.client);
        }
    }

    @Test
    void redisReadsThemAlike() throws IOException {
        try (var redis = RealRedis.start();
                var client = RespClient.connect(redis.port())) {
            assertRestores(client);
        }
    }

    @Test
    void aFileOfVersion3Loads(@TempDir Path dir) throws IOException {
        var file = new RdbOutput(false);
        file.raw(latin("REDIS0003"));
        file.select(0);
        file.key(TYPE, latin("h"));
        file.string(zipmap(Map.of("name", "value")));
        file.end();
        Files.write(dir.resolve("dump.rdb"), file.view().toArray());
        try (var server = Server.builder().directive("dir", dir.toString()).start()) {
            assertThat(server.call("HGET", "h", "name").text()).isEqualTo("value");
            assertThat(server.call("OBJECT", "ENCODING", "h").text()).isEqualTo("listpack");
        }
    }
}
