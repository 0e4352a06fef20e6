package dev.aeloop.server.features.tracking;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TrackingTest {
    private LocalServer server;

    @BeforeEach
    void start() throws IOException {
        server = new LocalServer(TimeSource.SYSTEM);
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void eachReaderHearsOnceOfEachKeyThatItHolds() {
        var random = new Random(1);
        Map<RespClient, Set<String>> caches = new LinkedHashMap<>();
        IntStream.range(0, 5).forEach(unused -> caches.put(tracker(), new HashSet<>()));
        List<RespClient> readers = List.copyOf(caches.keySet());
        for (int step = 0; step < 1500; step++) {
            RespClient reader = readers.get(random.nextInt(readers.size()));
            String key = "k" + random.nextInt(6);
            switch (random.nextInt(8)) {
                case 0 -> {
                    reader.ok("CLIENT", "TRACKING", "OFF");
                    reader.ok("CLIENT", "TRACKING", "ON");
                    caches.get(reader).clear();
                }
                case 1 -> {
                    server.client.ok("SET", key, "1");
                    caches.forEach((client, cache) -> expect(client, key, cache.remove(key)));
                }
                default -> {
                    reader.call("GET", key);
                    caches.get(reader).add(key);
                }
            }
        }
        readers.forEach(RespClient::close);
    }

    @Test
    void endedReadersDoNotPileUpOnAKeyThatNeverChanges() {
        try (var lasting = tracker();
                var passing = tracker()) {
            lasting.call("GET", "a");
            for (int i = 0; i < 100; i++) {
                passing.call("GET", "a");
                passing.ok("CLIENT", "TRACKING", "OFF");
                passing.ok("CLIENT", "TRACKING", "ON");
            }
            assertThat(server.client.info("tracking_total_items")).isEqualTo("2");
        }
    }

    @Test
    void swappingDatabasesInvalidatesEverything() {
        try (var reader = tracker()) {
            server.client.ok("SWAPDB", "0", "1");
            assertThat(reader.read()).hasToString("push[\"invalidate\" null]");
        }
    }

    @Test
    void aFullSyncInvalidatesEverythingWithNoCommandToFollow() throws IOException {
        try (var primary =
                        new LocalServer(
                                TimeSource.SYSTEM,
                                "--repl-diskless-sync-delay",
                                "0",
                                "--repl-ping-replica-period",
                                "3600");
                var reader = tracker()) {
            reader.call("GET", "a");
            server.client.ok("REPLICAOF", Loopback.HOST, "" + primary.port());
            assertThat(reader.read()).hasToString("push[\"invalidate\" null]");
        }
    }

    private RespClient tracker() {
        RespClient client = server.connect();
        client.call("HELLO", "3");
        client.ok("CLIENT", "TRACKING", "ON");
        return client;
    }

    private static void expect(RespClient client, String key, boolean invalidated) {
        if (invalidated) {
            assertThat(client.read().item(1).texts()).containsExactly(key);
        }
        assertThat(client.call("PING").text()).isEqualTo("PONG");
    }
}
