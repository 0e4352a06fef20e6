package dev.aeloop.server.storage.slab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Server;
import dev.aeloop.server.host.runtime.Forked;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Slabs without the native parts. The whole output is compared, so a JVM's warning fails too. */
class DirectMemoryTest {
    private static final int MB = 1 << 20;
    private static final String REFUSED =
            "OOM command not allowed when native memory > 'max-native-memory'.";

    @ParameterizedTest
    @CsvSource({"0, 32", "1gb, 48"})
    @EnabledForJreRange(maxVersion = 21)
    void writesAreRefusedBeforeTheJvmsLimit(String setting, int ceilingMb) throws IOException {
        assertThat(fill(setting, "-XX:MaxDirectMemorySize=64m"))
                .containsExactly(ceilingMb + " MB", REFUSED, "0 MB left after close");
    }

    @Test
    @EnabledForJreRange(minVersion = 22)
    void aNewJvmNeitherWarnsNorLimits() throws IOException {
        assertThat(fill("24mb", "-XX:MaxDirectMemorySize=16m"))
                .containsExactly("24 MB", REFUSED, "0 MB left after close");
    }

    private static List<String> fill(String setting, String limit) throws IOException {
        List<String> command =
                Forked.command(
                        Fill.class,
                        limit,
                        "-Djdk.util.jar.enableMultiRelease=false",
                        "-XX:+DisableExplicitGC",
                        "-XX:TieredStopAtLevel=1");
        command.add(setting);
        try (var program = Program.start(new ProcessBuilder(command))) {
            assertThat(program.awaitExit()).as(program::output).isZero();
            return program.output().lines().toList();
        }
    }

    static final class Fill {
        private static final String VALUE = "v".repeat(20_000);
        private static final int MAX_KEYS = 5000;

        public static void main(String[] args) throws IOException {
            try (var server = Server.builder().directive("max-native-memory " + args[0]).start();
                    var client = RespClient.connect(server.port())) {
                System.out.println(Long.parseLong(client.info("max_native_memory")) / MB + " MB");
                String reply = "OK";
                for (int key = 0; key < MAX_KEYS && reply.equals("OK"); key++) {
                    reply = client.call("SET", "key" + key, VALUE).text();
                }
                System.out.println(reply);
            }
            long bytes =
                    ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                            .mapToLong(BufferPoolMXBean::getMemoryUsed)
                            .sum();
            System.out.println(bytes / MB + " MB left after close");
        }
    }
}
