package dev.aeloop.server.durability.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RealRedis;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Moves data both ways between this server and Redis 7.2 by their files. */
class RedisFilesTest {
    private static final int LARGE = 700;

    @TempDir Path dir;

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void redisLoadsOurFiles(String preamble) throws IOException {
        List<String> expected;
        try (var server =
                start(
                        "--appendonly yes --appendfilename log --aof-timestamp-enabled yes --aof-use-rdb-preamble "
                                + preamble)) {
            expected = fill(server.client);
        }

        assertPasses("redis-check-rdb", "dump.rdb", "RDB looks OK");
        assertPasses(
                "redis-check-aof",
                "appendonlydir/log.manifest",
                "All AOF files and manifest are valid");
        for (String logging : List.of("no", "yes")) {
            assertThat(
                            loadedByRedis(
                                    "--dir",
                                    dir.toString(),
                                    "--appendonly",
                                    logging,
                                    "--appendfilename",
                                    "log"))
                    .containsExactlyElementsOf(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void weLoadRedissFilesAndItLoadsWhatWeAddToThem(String preamble) throws IOException {
        String[] options = {
            "--dir",
            dir.toString(),
            "--appendonly",
            "yes",
            "--aof-use-rdb-preamble",
            preamble,
            "--aof-timestamp-enabled",
            "yes"
        };
        List<String> expected;
        try (var redis = RealRedis.start(options);
                var client = RespClient.connect(redis.port())) {
            expected = fill(client);
            client.call("SHUTDOWN");
        }

        try (var server = start("")) {
            assertThat(SampleData.describe(server.client)).containsExactlyElementsOf(expected);
        }
        // Redis's AOF lacks how many entries a group has read, so compare with its own replay.
        expected = loadedByRedis(options);
        try (var server = start("--appendonly yes")) {
            assertThat(SampleData.describe(server.client)).containsExactlyElementsOf(expected);
            SampleData.add(server.client, "ours", 5);
            expected = SampleData.describe(server.client);
        }
        assertThat(loadedByRedis(options)).containsExactlyElementsOf(expected);
    }

    @Test
    void redisCheckAofTakesOurFilesBackToAPointInTime() throws IOException {
        long seconds = ManualTime.START_MILLIS / 1000;
        try (var server = new StoredServer(dir, "--appendonly yes --aof-timestamp-enabled yes")) {
            server.call("SET k early");
            server.time.advanceMillis(5000);
            server.client.call("EVAL", "redis.call('DEL', 'k') redis.call('SET', 'm', 1)", "0");
        }

        var command =
                new ProcessBuilder(
                        RealRedis.program("redis-check-aof"),
                        "--truncate-to-timestamp",
                        String.valueOf(seconds + 1),
                        dir.resolve("appendonlydir/appendonly.aof.manifest").toString());
        try (var program = Program.start(command)) {
            assertThat(program.awaitExit()).as(program::output).isZero();
        }

        try (var server = new StoredServer(dir, "--appendonly yes --aof-load-truncated no")) {
            assertThat(server.call("MGET k m")).isEqualTo("[\"early\" $-1]");
        }
    }

    /** Uses the real time, since a delivery time in the future is replayed as the present. */
    private LocalServer start(String options) throws IOException {
        List<String> arguments = new ArrayList<>(StoredServer.words(options));
        Collections.addAll(arguments, "--dir", dir.toString());
        return new LocalServer(TimeSource.SYSTEM, arguments.toArray(String[]::new));
    }

    private static List<String> loadedByRedis(String... options) throws IOException {
        try (var redis = RealRedis.start(options);
                var client = RespClient.connect(redis.port())) {
            return SampleData.describe(client);
        }
    }

    /** Leaves every type, small and large, in the base, the incr file and the snapshot. */
    private static List<String> fill(RespClient client) {
        SampleData.add(client, "smallbased", 5);
        SampleData.add(client, "largebased", LARGE);
        client.call("BGREWRITEAOF");
        StoredServer.awaitRest(client);
        SampleData.add(client, "smalllogged", 5);
        SampleData.add(client, "largelogged", LARGE);
        client.ok("SAVE");
        return SampleData.describe(client);
    }

    private void assertPasses(String checker, String file, String verdict) throws IOException {
        var command = new ProcessBuilder(RealRedis.program(checker), dir.resolve(file).toString());
        try (var program = Program.start(command)) {
            assertThat(program.awaitExit()).as(program::output).isZero();
            assertThat(program.output()).contains(verdict);
        }
    }
}
