package dev.aeloop.server.features.memory;

import static dev.aeloop.server.features.memory.EvictionTest.each;
import static dev.aeloop.server.features.memory.EvictionTest.number;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the server holds, and what it reports, while values of every type replace each other. */
class ChurnTest {
    private static final long MB = 1 << 20;
    private static final long MAXMEMORY = 16 * MB;

    /** Two spare slabs, the newest slabs of the entries and of the pages, and tolerated waste. */
    private static final long SLACK_BYTES = 12 * MB;

    /** A command in which {@code %d} stands for a counter, and the size of its last argument. */
    private record Load(String command, int valueBytes) {}

    private static final List<Load> LOADS =
            List.of(
                    new Load("SET small%d ", 500),
                    new Load("SET large%d ", 60_000),
                    new Load("HSET hash%d field ", 900),
                    new Load("RPUSH list%d a b ", 20_000),
                    new Load("SADD set%d 1 2 ", 3000),
                    new Load("ZADD zset%d 1 a 2 ", 9000),
                    new Load("XADD stream%d * field ", 1500),
                    new Load("SET again%d ", 700));

    @Test
    void memoryFollowsMaxmemoryAsSizesShiftAndReturnsAfterAFlush() throws IOException {
        String[] arguments = {
            "--maxmemory", String.valueOf(MAXMEMORY), "--maxmemory-policy", "allkeys-random"
        };
        try (var server = new LocalServer(TimeSource.SYSTEM, arguments)) {
            RespClient client = server.client;
            for (Load load : LOADS) {
                int count = (int) (MAXMEMORY / load.valueBytes);
                assertThat(each(client, count, load.command + "v".repeat(load.valueBytes)))
                        .noneMatch(reply -> reply.startsWith("-"));
                assertThat(number(client, "allocator_resident"))
                        .as(load.command)
                        .isBetween(MAXMEMORY * 7 / 8, MAXMEMORY + SLACK_BYTES);
            }
            client.ok("FLUSHALL");
            Await.poll(() -> number(client, "allocator_resident"), bytes -> bytes < MB);
            assertThat(number(client, "lazyfree_pending_objects")).isZero();
        }
    }

    @Test
    void theReportsAddUp() throws IOException {
        try (var server = new LocalServer(TimeSource.SYSTEM, "--enable-debug-command", "yes")) {
            RespClient client = server.client;
            client.ok("DEBUG", "PAUSE-CRON", "1");
            each(client, 1000, "SET k%d " + "v".repeat(1000));
            client.call("SETRANGE", "deleted", "5000000", "x");
            client.call("DEL", "deleted");

            long used = number(client, "used_memory");
            long pending = number(client, "mem_lazyfree_pending");
            assertThat(number(client, "used_memory_dataset")).isBetween(1_000_000L, 1_100_000L);
            assertThat(number(client, "used_memory_overhead")).isBetween(8000L, 40_000L);
            assertThat(pending).isBetween(MB, 6 * MB);
            assertThat(number(client, "allocator_allocated"))
                    .isBetween(used + pending - 10_000, used + pending + 100_000);

            Map<String, Reply> stats = client.call("MEMORY", "STATS").fields();
            assertThat(stats.get("total.allocated").integer())
                    .isEqualTo(used)
                    .isEqualTo(
                            stats.get("dataset.bytes").integer()
                                    + stats.get("overhead.total").integer());
            assertThat(stats.get("allocator-fragmentation.bytes").integer())
                    .isEqualTo(number(client, "allocator_frag_bytes"));
        }
    }
}
