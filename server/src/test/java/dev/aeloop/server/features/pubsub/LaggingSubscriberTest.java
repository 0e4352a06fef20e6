package dev.aeloop.server.features.pubsub;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaggingSubscriberTest {
    @ParameterizedTest
    @ValueSource(strings = {"pubsub 32mb 8mb 60", "pubsub 0 0 0"})
    void aSubscriberThatNeverReadsIsClosed(String limit) throws IOException {
        try (var server =
                        new LocalServer(TimeSource.SYSTEM, "--client-output-buffer-limit", limit);
                var subscriber = server.connect()) {
            // Each match is a copy, so little has to be sent to fill the output.
            for (int stars = 1; stars <= 64; stars++) {
                subscriber.call("PSUBSCRIBE", "*".repeat(stars));
            }
            String message = "x".repeat(1 << 20);
            for (int i = 0; i < 5; i++) {
                server.client.call("PUBLISH", "news", message);
            }
            Await.untilEquals("1", () -> server.client.info("connected_clients"));
            assertThat(server.client.call("PUBSUB", "NUMPAT").integer()).isZero();
        }
    }
}
