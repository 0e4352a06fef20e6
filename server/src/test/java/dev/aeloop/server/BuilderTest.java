package dev.aeloop.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BuilderTest {
    @TempDir private Path folder;

    @Test
    void lineIsQuotedAsInTheFileAndValuesAreNot() {
        try (Server server =
                Server.builder()
                        .directive("MaxMemory 10mb")
                        .directive("dir", folder.toString())
                        .directive("dbfilename 'two words.rdb'")
                        .directive("save ''")
                        .directive("requirepass", "it's \"so\"")
                        .directive("")
                        .start()) {
            assertThat(setting(server, "maxmemory")).isEqualTo("10485760");
            assertThat(setting(server, "dbfilename")).isEqualTo("two words.rdb");
            assertThat(setting(server, "requirepass")).isEqualTo("it's \"so\"");
        }
    }

    @Test
    void aPasswordThatTheJvmHasMisreadIsRefused() {
        var builder = Server.builder().directive("requirepass", "\uFFFD\uFFFD");
        assertThatThrownBy(builder::start)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("requirepass had bytes that the JVM could not decode");
    }

    @Test
    void includeReadsAFileAndLaterLinesWin() throws IOException {
        Path file = Files.writeString(folder.resolve("my redis.conf"), "hz 20\r\ndatabases 2\r\n");
        try (Server server =
                Server.builder().directive("include", file.toString()).directive("hz 30").start()) {
            assertThat(setting(server, "databases")).isEqualTo("2");
            assertThat(setting(server, "hz")).isEqualTo("30");
        }
    }

    @Test
    void mistakeIsNamed() throws IOException {
        Path file = Files.writeString(folder.resolve("bad.conf"), "hz 20\nmaxmemroy 1\n");
        assertThatThrownBy(Server.builder().directive("include", file.toString())::start)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("bad.conf:2", "maxmemroy");
        assertThatThrownBy(Server.builder().directive("maxmemory lots")::start)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("maxmemory");
    }

    private static String setting(Server server, String name) {
        return server.call("CONFIG", "GET", name).items().get(1).text();
    }
}
