package dev.aeloop.server.features.debug;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RealRedis;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class DebugCommandTest {
    private final ManualTime time = new ManualTime();

    private LocalServer enabled() throws IOException {
        return new LocalServer(time, "--enable-debug-command", "local");
    }

    @Test
    void isRefusedByDefaultEvenInATransaction() throws IOException {
        try (var server = new LocalServer(time)) {
            server.client.ok("MULTI");

            assertThat(server.client.call("DEBUG", "SLEEP", "0").text())
                    .startsWith("ERR DEBUG command not allowed. If the enable-debug-command");
            assertThat(server.client.call("EXEC").text()).startsWith("EXECABORT");
        }
    }

    @Test
    void digestsEqualRedissForEveryTypeAndSize() throws IOException {
        try (var server = enabled();
                var redis = RealRedis.start("--enable-debug-command", "yes");
                var real = RespClient.connect(redis.port())) {
            assertThat(server.client.call("DEBUG", "DIGEST").text()).isEqualTo("0".repeat(40));
            for (RespClient client : List.of(server.client, real)) {
                fill(client, 3);
                client.ok("SELECT", "7");
                fill(client, 600);
            }
            for (String key : List.of("n", "s", "l", "i", "set", "z", "h", "x", "absent")) {
                assertThat(server.client.call("DEBUG", "DIGEST-VALUE", key))
                        .as(key)
                        .isEqualTo(real.call("DEBUG", "DIGEST-VALUE", key));
            }
            assertThat(server.client.call("DEBUG", "DIGEST"))
                    .isEqualTo(real.call("DEBUG", "DIGEST"));
        }
    }

    private static void fill(RespClient client, int size) {
        String[] scores = {"0", "1.5", "-inf", "1e15", "123456789012", "1e-7", "3e300", "inf"};
        client.ok("SET", "n", "12", "EX", "10000");
        client.ok("DEBUG", "POPULATE", "" + size, "p", "" + size);
        for (int i = 0; i < size; i++) {
            client.call("APPEND", "s", "ÿ" + i);
            client.call("RPUSH", "l", "" + i, "e" + i);
            client.call("SADD", "i", "" + i);
            client.call("SADD", "set", "m" + i);
            client.call("ZADD", "z", scores[i % scores.length], "m" + i);
            client.call("HSET", "h", "f" + i, "" + i);
            client.call("XADD", "x", "7-" + i, "f" + i % 2, "" + i, "g", "v");
        }
        client.call("XDEL", "x", "7-1");
    }

    @Test
    void repliesEqualRedissInBothProtocols() throws IOException {
        List<String> requests =
                List.of(
                        "PROTOCOL string",
                        "PROTOCOL integer",
                        "PROTOCOL double",
                        "PROTOCOL bignum",
                        "PROTOCOL null",
                        "PROTOCOL array",
                        "PROTOCOL set",
                        "PROTOCOL map",
                        "PROTOCOL verbatim",
                        "PROTOCOL true",
                        "PROTOCOL FALSE",
                        "PROTOCOL other",
                        "ERROR WRONG",
                        "SLEEP 0",
                        "SLEEP",
                        "other",
                        "POPULATE -1",
                        "POPULATE 1 a 2 b",
                        "OBJECT absent",
                        "DIGEST-VALUE",
                        "PROTOCOL push");
        try (var server = enabled();
                var redis = RealRedis.start("--enable-debug-command", "yes");
                var real = RespClient.connect(redis.port())) {
            for (String protocol : List.of("2", "3")) {
                server.client.call("HELLO", protocol);
                real.call("HELLO", protocol);
                for (String request : requests) {
                    String[] words = ("DEBUG " + request).split(" ");
                    assertThat(server.client.call(words)).as(request).isEqualTo(real.call(words));
                }
            }
            assertThat(server.client.read()).isEqualTo(real.read());
        }
    }

    @Test
    void anExpiredKeyStaysWhileActiveExpiryIsOff() throws IOException {
        try (var server = enabled()) {
            RespClient client = server.client;
            client.ok("DEBUG", "SET-ACTIVE-EXPIRE", "0");
            client.ok("SET", "k", "12", "PX", "10");
            String digest = client.call("DEBUG", "DIGEST").text();
            server.inside(core -> {
                time.advanceMillis(1000);
                core.clock().synchronize();
                core.keyspace().activeExpireStep();
            });

            assertThat(client.call("DEBUG", "DIGEST").text()).isEqualTo(digest);
            assertThat(client.call("DEBUG", "OBJECT", "k").text())
                    .matches("Value at:0x0 refcount:1 encoding:int serializedlength:2 lru:.*");
            client.ok("DEBUG", "SET-ACTIVE-EXPIRE", "1");
            Await.untilEquals(0L, () -> client.call("DBSIZE").integer());
        }
    }
}
