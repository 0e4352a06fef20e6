package dev.aeloop.server.features.memory;

import static dev.aeloop.server.features.memory.EvictionTest.each;
import static dev.aeloop.server.features.memory.EvictionTest.number;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MaxNativeMemoryTest {
    private static final long MB = 1 << 20;
    private static final String VALUE = "v".repeat(20_000);
    private static final String FILL =
            "local v = ('v'):rep(20000) for i = 1, ARGV[1] do redis.call('set', i, v) end";

    @Test
    void writesAreRefusedAtTheCeilingUntilKeysAreDeleted() throws IOException {
        try (var server = new LocalServer(TimeSource.SYSTEM, "--max-native-memory", "8mb")) {
            RespClient client = server.client;
            assertThat(each(client, 600, "SET k%d " + VALUE))
                    .last()
                    .asString()
                    .startsWith("-OOM ")
                    .contains("max-native-memory");
            assertThat(number(client, "used_memory_slabs")).isLessThanOrEqualTo(10 * MB);
            assertThat(client.call("GET", "k0").text()).isEqualTo(VALUE);

            each(client, 120, "DEL k%d");
            Await.untilEquals("+OK", () -> client.call("SET", "again", VALUE).toString());
        }
    }

    @Test
    void aScriptThatHasBegunToWriteIsStoppedAtTheMargin() throws IOException {
        try (var server = new LocalServer(TimeSource.SYSTEM, "--max-native-memory", "8mb")) {
            assertThat(server.client.call("EVAL", FILL, "0", "5000").text()).startsWith("OOM ");
            assertThat(number(server.client, "used_memory_slabs")).isLessThanOrEqualTo(16 * MB);

            server.client.ok("CONFIG", "SET", "max-native-memory", "0");
            server.client.ok("SET", "again", VALUE);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void aFileThatDoesNotFitStopsStartUp(String logs, @TempDir Path dir) throws IOException {
        String[] arguments = {
            "--dir",
            dir.toString(),
            "--save",
            "1000 1",
            "--appendonly",
            logs,
            "--max-native-memory",
            "64mb"
        };
        try (var server = new LocalServer(TimeSource.SYSTEM, arguments)) {
            server.client.call("EVAL", FILL, "0", "1500");
        }
        arguments[arguments.length - 1] = "8mb";

        assertThatThrownBy(() -> new LocalServer(TimeSource.SYSTEM, arguments).close())
                .isInstanceOf(IOException.class)
                .hasMessageContaining("the data does not fit in memory");
    }

    @ParameterizedTest
    @CsvSource({
        "1024, 204, true, 749",
        "16384, 8192, true, 13398",
        "16384, 4096, false, 11471",
        "128, 64, true, 16",
        "1024, 1024, false, 128"
    })
    void theDefaultLeavesRoomForTheHeapAndTheJvm(
            long machineMb, long heapMb, boolean ownsJvm, long ceilingMb) {
        var limits = new JvmLimits(machineMb * MB, heapMb * MB, Long.MAX_VALUE);
        assertThat(MaxNativeMemory.automatic(limits, ownsJvm) / MB).isEqualTo(ceilingMb);
    }

    @Test
    void aWriteThatFollowsADeleteFindsItsRoomAtOnce() throws IOException {
        try (var server = serverWith("noeviction")) {
            RespClient client = server.client;
            client.ok("DEBUG", "PAUSE-CRON", "1");
            client.call("SETRANGE", "large", "12000000", "x");
            assertThat(each(client, 400, "SET k%d " + VALUE)).last().asString().startsWith("-OOM");

            client.call("DEL", "large");
            assertThat(each(client, 400, "SET n%d " + VALUE)).containsOnly("+OK");
        }
    }

    @Test
    void aWriteThatFollowsAFlushDoesNotWaitForTheMemoryToBeFreed() throws IOException {
        try (var server = serverWith("noeviction")) {
            RespClient client = server.client;
            client.ok("DEBUG", "PAUSE-CRON", "1");
            assertThat(each(client, 1000, "RPUSH list%d " + VALUE))
                    .last()
                    .asString()
                    .startsWith("-OOM");

            client.ok("FLUSHALL");
            client.ok("SET", "first", "v");
            assertThat(number(client, "mem_lazyfree_pending")).isGreaterThan(12 * MB);
            assertThat(each(client, 600, "SET k%d " + VALUE)).containsOnly("+OK");
        }
    }

    @Test
    void aCommandOrTransactionThatDoesNotFitChangesNothing() throws IOException {
        try (var server = serverWith("noeviction")) {
            RespClient client = server.client;
            List<String> words = new ArrayList<>(List.of("MSET"));
            for (int i = 0; i < 1500; i++) {
                Collections.addAll(words, "k" + i, VALUE);
            }
            assertThat(client.call(words.toArray(String[]::new)).text()).startsWith("OOM ");

            client.ok("MULTI");
            each(client, 1500, "SET k%d " + VALUE);
            assertThat(client.call("EXEC").text()).startsWith("EXECABORT").contains("OOM ");
            assertThat(client.call("DBSIZE").integer()).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"allkeys-lru", "allkeys-random", "volatile-ttl"})
    void withAPolicyKeysAreEvictedAtTheCeiling(String policy) throws IOException {
        try (var server = serverWith(policy)) {
            RespClient client = server.client;
            assertThat(each(client, 1500, "SET k%d " + VALUE + " EX 1000")).containsOnly("+OK");
            assertThat(number(client, "used_memory")).isBetween(12 * MB, 16 * MB);

            assertThat(client.call("SETRANGE", "large", "12000000", "x").integer())
                    .isEqualTo(12_000_001);
            assertThat(number(client, "used_memory_slabs")).isLessThanOrEqualTo(18 * MB);
        }
    }

    @Test
    void aResultThatGrowsPastTheCeilingIsStoredAfterEviction() throws IOException {
        try (var server = serverWith("volatile-random")) {
            RespClient client = server.client;
            client.ok("CONFIG", "SET", "max-native-memory", "48mb");
            each(client, 800, "SADD set %d" + VALUE);
            each(client, 1500, "SET k%d " + VALUE + " EX 1000");

            assertThat(client.call("SUNIONSTORE", "copy", "set", "none").integer()).isEqualTo(800);
        }
    }

    @Test
    void aWriteThatCouldNeverFitEvictsNothing() throws IOException {
        try (var server = serverWith("allkeys-lru")) {
            each(server.client, 100, "SET k%d " + VALUE);
            assertThat(server.client.call("SETRANGE", "k", "40000000", "x").text())
                    .startsWith("OOM ");
            assertThat(number(server.client, "evicted_keys")).isZero();
        }
    }

    private static LocalServer serverWith(String policy) throws IOException {
        return new LocalServer(
                TimeSource.SYSTEM,
                "--max-native-memory",
                "16mb",
                "--maxmemory-policy",
                policy,
                "--enable-debug-command",
                "yes");
    }
}
