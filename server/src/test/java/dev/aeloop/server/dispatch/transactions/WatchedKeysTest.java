package dev.aeloop.server.dispatch.transactions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatchedKeysTest {
    private final ManualTime time = new ManualTime();

    @ParameterizedTest
    @CsvSource({
        "absent, absent, true",
        "absent, expired, true",
        "expired, expired, true",
        "expired, absent, true",
        "absent, live, false",
        "expired, live, false",
        "live, absent, false",
        "live, expired, false",
        "live, live, false"
    })
    void anExpiredKeyCountsAsAbsentInSwapdb(String watched, String other, boolean runs)
            throws IOException {
        try (var server = new LocalServer(time, "--enable-debug-command yes")) {
            RespClient client = server.client;
            client.ok("DEBUG", "SET-ACTIVE-EXPIRE", "0");
            prepare(client, "1", other);
            prepare(client, "0", watched);
            time.advanceMillis(2000);
            client.ok("WATCH", "k");
            client.ok("SWAPDB", "0", "1");
            client.ok("MULTI");
            client.call("PING");
            assertThat(client.call("EXEC").toString()).isEqualTo(runs ? "[+PONG]" : "*-1");
        }
    }

    private static void prepare(RespClient client, String db, String state) {
        client.ok("SELECT", db);
        if (!state.equals("absent")) {
            client.ok("SET", "k", "v", "EX", state.equals("live") ? "100" : "1");
        }
    }
}
