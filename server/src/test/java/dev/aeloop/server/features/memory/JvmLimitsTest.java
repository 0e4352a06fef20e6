package dev.aeloop.server.features.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Server;
import dev.aeloop.server.host.runtime.Forked;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fills an embedded server in a JVM with a limit on its memory. */
class JvmLimitsTest {
    private static final int MB = 1 << 20;
    private static final String SMALL_DIRECT_LIMIT = "-XX:MaxDirectMemorySize=64m";
    private static final String LOGGED = "logged once";
    private static final String REFUSED =
            "OOM command not allowed when native memory > 'max-native-memory'.";
    private static final String FREED = "0 MB left after close";

    @ParameterizedTest
    @ValueSource(strings = {"0", "1gb"})
    @EnabledForJreRange(maxVersion = 21)
    void writesAreRefusedBeforeTheLimitOnDirectMemory(String setting) throws IOException {
        assertThat(fill(SMALL_DIRECT_LIMIT, "max-native-memory " + setting, 0))
                .containsExactly("40 MB", LOGGED, REFUSED, FREED);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 32})
    @EnabledForJreRange(maxVersion = 21)
    void keysAreEvictedUnderThatLimitWhateverTheApplicationTakes(int takenMb) throws IOException {
        assertThat(fill(SMALL_DIRECT_LIMIT, "maxmemory-policy allkeys-lru", takenMb))
                .containsExactly("40 MB", "OK", FREED);
    }

    @Test
    @EnabledForJreRange(minVersion = 22)
    void aNewJvmNeitherWarnsNorLimits() throws IOException {
        assertThat(fill("-XX:MaxDirectMemorySize=16m", "max-native-memory 24mb", 0))
                .containsExactly("24 MB", LOGGED, REFUSED, FREED);
    }

    @Test
    void theDefaultCeilingHonoursMaxRam() throws IOException {
        assertThat(fill("-XX:MaxRAM=256m", "maxmemory 0", 0))
                .containsExactly("32 MB", LOGGED, REFUSED, FREED);
    }

    /** Returns the program's lines. Each warning of the ceiling is one {@link #LOGGED}. */
    private static List<String> fill(String limit, String directive, int takenMb)
            throws IOException {
        List<String> command =
                Forked.command(
                        Fill.class,
                        limit,
                        "-Xmx128m",
                        "-Djdk.util.jar.enableMultiRelease=false",
                        "-Djava.util.logging.SimpleFormatter.format=%5$s%n",
                        "-XX:+DisableExplicitGC",
                        "-XX:TieredStopAtLevel=1");
        Collections.addAll(command, directive, String.valueOf(takenMb));
        try (var program = Program.start(new ProcessBuilder(command))) {
            assertThat(program.awaitExit()).as(program::output).isZero();
            return program.output()
                    .lines()
                    .map(line -> line.startsWith("Out of memory: ") ? LOGGED : line)
                    .toList();
        }
    }

    static final class Fill {
        private static final String VALUE = "v".repeat(50_000);
        private static final int KEYS = 1500;

        public static void main(String[] args) throws IOException {
            ByteBuffer taken = ByteBuffer.allocateDirect(Integer.parseInt(args[1]) * MB);
            try (var server = Server.builder().directive(args[0]).start();
                    var client = RespClient.connect(server.port())) {
                System.out.println(Long.parseLong(client.info("max_native_memory")) / MB + " MB");
                String error = null;
                for (int key = 0; key < KEYS; key++) {
                    String reply = client.call("SET", "key" + key, VALUE).text();
                    error = reply.equals("OK") ? error : reply;
                }
                System.out.println(error == null ? "OK" : error);
            }
            long bytes = JvmLimits.directBytesInUse() - taken.capacity();
            Reference.reachabilityFence(taken);
            System.out.println(bytes / MB + " MB left after close");
        }
    }
}
