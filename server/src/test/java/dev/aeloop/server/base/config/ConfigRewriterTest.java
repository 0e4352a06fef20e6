package dev.aeloop.server.base.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigRewriterTest {
    private Path dir;
    private Path file;

    @BeforeEach
    void startIn(@TempDir Path temporary) throws IOException {
        dir = temporary.toRealPath();
        file = dir.resolve("main.conf");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n"})
    void onlyChangedLinesAreEdited(String newline) throws IOException {
        String before = "\uFEFFHZ 20\n# it's café\n\nmaxmemory 1gb\nhz 30\nlist-max-ziplist-size 3";
        Config config = start(before.replace("\n", newline));
        set(config, "hz", "40", "timeout", "5", "list-max-listpack-size", "-2");

        ConfigRewriter.rewrite(config);
        ConfigRewriter.rewrite(config);

        String after =
                "\uFEFFhz 40\n# it's café\n\nmaxmemory 1gb\nlist-max-listpack-size -2\ntimeout 5\n";
        assertThat(Files.readString(file)).isEqualTo(after.replace("\n", newline));
        assertThat(dir.toFile().list()).containsExactly("main.conf");
    }

    @Test
    void aChangeOverridesAnIncludedFile() throws IOException {
        Path included = Files.writeString(dir.resolve("more.conf"), "hz 50\ntimeout 7\n");
        String before = "hz 20\ninclude '" + included + "'\n";
        Config config = start(before);
        set(config, "hz", "10");

        ConfigRewriter.rewrite(config);

        assertThat(Files.readString(file)).isEqualTo(before + "hz 10\n");
    }

    @Test
    void optionsAndAwkwardValuesReadBack() throws IOException {
        Config config = start("notify-keyspace-events KEA", "--unixsocket", "é \"#'\\\n");
        set(config, "notify-keyspace-events", "", "bind", "127.0.0.2 -::1");

        ConfigRewriter.rewrite(config);

        List<Bytes> all = List.of(Bytes.of("*"));
        assertThat(CommandLine.parse(List.of(file.toString())).matching(all))
                .isEqualTo(config.matching(all));
    }

    @Test
    void aDeletedFileIsMadeAgain() throws IOException {
        Config config = start("hz 20");
        Files.delete(file);

        ConfigRewriter.rewrite(config);

        assertThat(Files.readString(file)).isEqualTo("hz 20\n");
    }

    @Test
    void aFileThatNoLongerLoadsIsLeftAlone() throws IOException {
        Config config = start("hz 20");
        Files.writeString(file, "zh 30");

        assertThatThrownBy(() -> ConfigRewriter.rewrite(config))
                .hasMessage("Rewriting config file: " + file + ":1: unknown directive \"zh\"");
        assertThat(Files.readString(file)).isEqualTo("zh 30");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void theCommandKeepsALinkAndPermissions() throws IOException {
        var permissions = PosixFilePermissions.fromString("rw-r-----");
        Files.setPosixFilePermissions(Files.writeString(file, "hz 20\n"), permissions);
        Path link = Files.createSymbolicLink(dir.resolve("link.conf"), file);

        try (var server = new LocalServer(new ManualTime(), link.toString())) {
            server.client.ok("CONFIG", "SET", "hz", "30");
            server.client.ok("CONFIG", "REWRITE");
        }

        assertThat(link).isSymbolicLink();
        assertThat(Files.readString(file)).startsWith("hz 30\n");
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(permissions);
    }

    private Config start(String text, String... options) throws IOException {
        Files.writeString(file, text);
        return CommandLine.parse(
                Stream.concat(Stream.of(file.toString()), Stream.of(options)).toList());
    }

    private static void set(Config config, String... namesAndValues) {
        config.set(Stream.of(namesAndValues).map(Bytes::of).toList(), /* evenProtected= */ false);
    }
}
