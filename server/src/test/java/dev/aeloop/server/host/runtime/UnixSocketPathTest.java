package dev.aeloop.server.host.runtime;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnixSocketPathTest {
    @ParameterizedTest
    @ValueSource(strings = {"auto", "jdk"})
    void anUnusablePathIsNamed(String backend, @TempDir Path dir) throws IOException {
        Path file = Files.createFile(dir.resolve("file"));
        Path tooLong = dir.resolve("x".repeat(120));
        for (Path path : List.of(dir, file, file.resolve("s"), dir.resolve("none/s"), tooLong)) {
            var builder =
                    Server.builder()
                            .directive("event-backend", backend)
                            .directive("unixsocket", path.toString());
            assertThatThrownBy(() -> builder.start().close())
                    .hasMessageContaining("cannot listen on " + path + ": ");
        }
    }
}
