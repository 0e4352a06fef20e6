package dev.aeloop.server.features.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NoTouchModeTest {
    @ParameterizedTest
    @ValueSource(strings = {"CLIENT NO-TOUCH OFF", "RESET", "QUIT"})
    void readsCountAsUsesAgainOnceTheModeEnds(String ending) throws IOException {
        var time = new ManualTime();
        try (var server = new LocalServer(time);
                var noTouch = server.connect()) {
            server.client.ok("MSET", "a", "1", "b", "2");
            noTouch.ok("CLIENT", "NO-TOUCH", "ON");
            time.advanceMillis(100_000);

            noTouch.call("GET", "a");
            server.client.call("GET", "b");
            assertThat(idleSeconds(server, "a")).isEqualTo("100");
            assertThat(idleSeconds(server, "b")).isEqualTo("0");

            noTouch.call(ending.split(" "));
            server.client.call("GET", "a");
            assertThat(idleSeconds(server, "a")).isEqualTo("0");
        }
    }

    private static String idleSeconds(LocalServer server, String key) {
        return server.client.call("OBJECT", "IDLETIME", key).text();
    }
}
