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
    private static final String EACH_LIST =
            "for i = 0, 11999 do redis.call(ARGV[1], i, unpack(ARGV, 2)) end";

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
            server.client.call("EVAL", FILL, "0", "1000");
        }
        arguments[arguments.length - 1] = "8mb";

        assertThatThrownBy(() -> new LocalServer(TimeSource.SYSTEM, arguments).close())
                .isInstanceOf(IOException.class)
                .hasMessageContaining("the data does not fit in memory");
    }

    /** A list that was once too large to be inline is on the heap, but need not be once loaded. */
    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void collectionsThatPassTheCeilingWhileLoadingStayOnTheHeap(String logs, @TempDir Path dir)
            throws IOException {
        String[] arguments = {
            "--dir", dir.toString(),
            "--save", "1000 1",
            "--appendonly", logs,
            "--aof-use-rdb-preamble", "no",
            "--max-native-memory", "8mb"
        };
        try (var server = new LocalServer(TimeSource.SYSTEM, arguments)) {
            RespClient client = server.client;
            client.call("EVAL", EACH_LIST, "0", "RPUSH", "v".repeat(200), "v".repeat(1900));
            client.call("EVAL", EACH_LIST, "0", "LPOP");
            client.ok("SET", "last", "v");
            if (logs.equals("yes")) {
                client.call("BGREWRITEAOF");
                Await.untilEquals("0", () -> client.info("aof_rewrite_in_progress"));
            }
        }

        try (var server = new LocalServer(TimeSource.SYSTEM, arguments)) {
            assertThat(server.client.call("DBSIZE").integer()).isEqualTo(12_001);
            assertThat(each(server.client, 12_000, "LLEN %d")).containsOnly(":1");
        }
    }

    @ParameterizedTest
    @CsvSource({"16384, 4096, 10240", "512, 128, 288", "128, 64, 16", "1024, 1024, 128"})
    void theDefaultLeavesRoomForTheHeapAndTheJvm(long machineMb, long heapMb, long ceilingMb) {
        assertThat(MaxNativeMemory.automatic(machineMb * MB, heapMb * MB))
                .isEqualTo(ceilingMb * MB);
    }
}
