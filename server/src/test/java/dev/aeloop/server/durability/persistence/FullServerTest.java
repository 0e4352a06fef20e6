package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.durability.persistence.StoredServer.EVERYSEC;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.testing.Await;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Saving and loading on a server whose data has reached the memory ceiling. */
class FullServerTest {
    private static final String SMALL = "--max-native-memory 12mb --enable-debug-command yes ";
    private static final String VALUE = "x".repeat(30_000);

    @TempDir Path dir;

    /** Sends commands until one is refused, and returns how many were not. */
    private static int fill(StoredServer server, IntFunction<String> command) {
        int count = 0;
        String reply;
        while (!(reply = server.call(command.apply(count))).startsWith("-")) {
            count++;
        }
        assertThat(reply).startsWith("-OOM");
        return count;
    }

    private static int fillWithStrings(StoredServer server) {
        return fill(server, i -> "SET key" + i + " " + VALUE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--save 3600 1", EVERYSEC, EVERYSEC + " --aof-use-rdb-preamble no"})
    void savesRewritesStopsAndLoadsAgain(String files) throws IOException {
        int count;
        try (var server = new StoredServer(dir, SMALL + files)) {
            count = fillWithStrings(server);
            assertThat(server.call("SAVE")).isEqualTo("+OK");
            server.finish("BGSAVE");
            server.finish("BGREWRITEAOF");
            assertThat(server.client.info("rdb_last_bgsave_status")).isEqualTo("ok");
            assertThat(server.client.info("aof_last_bgrewrite_status")).isEqualTo("ok");
            server.call("DEL key0");
            assertThat(server.thread.stop()).isEmpty();
        }
        try (var server = new StoredServer(dir, SMALL + files)) {
            assertThat(server.call("DBSIZE")).isEqualTo(":" + (count - 1));
        }
    }

    @Test
    void anAofLoadsWhoseHistoryIsLargerThanMemory() throws IOException {
        String options = SMALL + EVERYSEC + " --auto-aof-rewrite-percentage 0";
        try (var server = new StoredServer(dir, options)) {
            // Each round has blocks of another size, so that freed ones cannot simply be reused.
            for (int round = 1; round <= 6; round++) {
                String value = VALUE.substring(0, round * 5000);
                int count = fill(server, i -> "SET key" + i + " " + value);
                for (int i = 0; i < count; i++) {
                    server.call("UNLINK key" + i);
                }
                Await.untilEquals("+OK", () -> server.call("SET precious 1"));
            }
        }
        try (var server = new StoredServer(dir, options)) {
            assertThat(server.call("KEYS *")).contains("precious").doesNotContain("key");
        }
    }

    @Test
    void aTransactionLongerThanTheReadBufferLoadsWholeOrNotAtAll() throws IOException {
        try (var server = new StoredServer(dir, EVERYSEC)) {
            String script = "for i = 1, 50 do redis.call('APPEND', 'k', ARGV[1]) end";
            server.client.call("EVAL", script, "0", VALUE);
            server.client.call("EVAL", script, "0", VALUE);
        }
        try (var incr =
                FileChannel.open(
                        dir.resolve("appendonlydir/appendonly.aof.1.incr.aof"),
                        StandardOpenOption.WRITE)) {
            incr.truncate(incr.size() - 1);
        }
        try (var server = new StoredServer(dir, EVERYSEC)) {
            assertThat(server.call("STRLEN k")).isEqualTo(":" + 50 * VALUE.length());
        }
    }

    @Test
    void aReloadNeedsRoomForOneCopy() throws IOException {
        try (var server =
                new StoredServer(dir, "--max-native-memory 32mb --enable-debug-command yes")) {
            int count = fill(server, i -> "RPUSH list " + i + VALUE);
            String digest = server.call("DEBUG DIGEST");

            assertThat(server.call("DEBUG RELOAD")).isEqualTo("+OK");

            assertThat(server.call("LLEN list")).isEqualTo(":" + count);
            assertThat(server.call("DEBUG DIGEST")).isEqualTo(digest);
        }
    }

    @Test
    void aReloadDropsNothingForADamagedFile() throws IOException {
        try (var server = new StoredServer(dir, SMALL)) {
            int count = fillWithStrings(server);
            server.call("SAVE");
            byte[] file = Files.readAllBytes(dir.resolve("dump.rdb"));
            file[file.length - 1] ^= 1;
            Files.write(dir.resolve("dump.rdb"), file);

            assertThat(server.call("DEBUG RELOAD NOSAVE")).startsWith("-ERR Error trying to load");

            assertThat(server.call("DBSIZE")).isEqualTo(":" + count);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 34})
    void whatAFullDiskCannotTakeIsBoundedAndNotLost(int megabytes) throws IOException {
        String value = "x".repeat(megabytes << 20);
        try (var server = new StoredServer(dir, EVERYSEC)) {
            server.disk.fill();
            server.connect().call("SET", "large", value);
            server.awaitInfo("aof_last_write_status", "err");
            long buffered = Long.parseLong(server.client.info("mem_aof_buffer"));
            assertThat(buffered).isBetween(megabytes < 32 ? (long) value.length() : 1, 4L << 20);

            server.disk.mend();
            Await.untilEquals(
                    "+OK",
                    () -> {
                        server.time.advanceMillis(1000);
                        return server.call("SET small v");
                    });
        }
        try (var server = new StoredServer(dir, EVERYSEC)) {
            assertThat(server.call("STRLEN large")).isEqualTo(":" + value.length());
            assertThat(server.call("GET small")).isEqualTo("\"v\"");
        }
    }
}
