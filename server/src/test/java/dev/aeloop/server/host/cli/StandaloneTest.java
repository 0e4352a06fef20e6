package dev.aeloop.server.host.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.config.FileNames;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Reply;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The server's process under a plain {@code java} command, with no locale. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "needs GNU env and /proc")
class StandaloneTest {
    @TempDir Path dir;

    @Test
    void aFilesPasswordAndPathsMayBeAnyText() throws IOException {
        Path data = Files.createDirectory(FileNames.resolve(dir.toRealPath(), "données"));
        Files.writeString(FileNames.resolve(data, "clé.conf"), "requirepass пароль\n");
        Files.writeString(dir.resolve("a.conf"), "dir données\ninclude *.conf\npidfile numéro\n");
        try (var server = new Standalone(dir, "a.conf");
                var client = server.connect()) {
            assertThat(client.call("PING").text()).startsWith("NOAUTH");
            client.ok("AUTH", bytesOf("пароль"));
            assertThat(client.call("CONFIG", "GET", "dir").texts())
                    .endsWith(bytesOf(dir.toRealPath() + "/données"));
            assertThat(Files.exists(FileNames.resolve(data, "numéro"))).isTrue();
            client.ok("CONFIG", "REWRITE");
            client.call("EVAL", "redis.log(3, ARGV[1])", "0", bytesOf("été"));
            server.awaitLog(bytesOf("été"));

            assertThat(client.call("SHUTDOWN")).isEqualTo(Reply.CLOSED);

            assertThat(server.program.awaitExit()).isZero();
            assertThat(Files.exists(data.resolve("dump.rdb"))).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    --requirepass "$(printf '\\320\\277')" | argument 2 had bytes that the JVM could not decode
                    pattern.conf | include: the locale cannot encode this file name
                    --daemonize yes | use bin/aeloop-server
                    """)
    void whatThisJvmCannotHonourStopsStartUp(String options, String message) throws IOException {
        Files.writeString(dir.resolve("pattern.conf"), "include clé*.conf");
        try (var server = new Standalone(dir, options)) {
            assertThat(server.program.awaitExit()).isOne();
            assertThat(server.program.output()).hasLineCount(1).contains(message);
        }
    }

    @Test
    void otherUsersCannotSeeThePasswordsInItsOptions() throws IOException {
        String options =
                "--requirepass --hunter2 --hz 20 '--masterauth hunter2' --user a on '>hunter2'";
        try (var server = new Standalone(dir, options);
                var client = server.connect()) {
            assertThat(proc(server, "cmdline")).doesNotContain("hunter2").contains("--hz\00020");
            client.ok("AUTH", "--hunter2");
        }
    }

    @Test
    void theOomScoreFollowsTheSettingsAndTheRole() throws IOException {
        int original =
                Integer.parseInt(Files.readString(Path.of("/proc/self/oom_score_adj")).strip());
        try (var server =
                        new Standalone(dir, "--oom-score-adj yes --oom-score-adj-values 5 2000 0");
                var client = server.connect();
                var silentPrimary = Loopback.occupyPort()) {
            assertThat(proc(server, "oom_score_adj")).isEqualTo("" + Math.min(original + 5, 1000));

            client.ok("REPLICAOF", Loopback.HOST, "" + silentPrimary.getLocalPort());
            Await.untilEquals("1000", () -> proc(server, "oom_score_adj"));

            client.ok("CONFIG", "SET", "oom-score-adj", "no");
            assertThat(proc(server, "oom_score_adj")).isEqualTo("" + original);
        }
    }

    private static String proc(Standalone server, String file) {
        try {
            return Files.readString(Path.of("/proc", "" + server.program.pid(), file), ISO_8859_1)
                    .strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String bytesOf(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }
}
