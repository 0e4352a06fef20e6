package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.durability.persistence.StoredServer.ALWAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.Server;
import dev.aeloop.server.host.runtime.Forked;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What takes a process of its own: signals, locks and the working directory. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "needs SIGTERM")
class ProcessTest {
    @TempDir Path dir;

    /** Runs an embedded server that was given no directive. */
    public static void main(String[] args) throws IOException {
        try (Server server = Server.start();
                var client = RespClient.connect(server.port())) {
            client.ok("FLUSHALL");
            client.ok("SET", "k", "v");
        }
    }

    @Test
    void anEmbeddedServerReadsAndWritesNoFile() throws IOException {
        Map<String, String> files = Map.of("dump.rdb", "damaged", "appendonly.aof", "damaged");
        var command =
                new ProcessBuilder(Forked.command(ProcessTest.class, "-XX:TieredStopAtLevel=1"));
        try (var program =
                Program.start(command.directory(StoredServer.write(dir, files).toFile()))) {
            assertThat(program.awaitExit()).as(program::output).isZero();
        }
        assertThat(dir.toFile().list()).hasSize(2);
        assertThat(StoredServer.filesIn(dir)).isEqualTo(files);
    }

    @Test
    void aServerThatWasRefusedInThisJvmDoesNotFreeTheLockForAnotherProcess() throws IOException {
        try (var unused = new StoredServer(dir, ALWAYS)) {
            assertThatThrownBy(() -> new StoredServer(dir, ALWAYS)).isInstanceOf(IOException.class);

            try (var other = new ForkedServer(dir, ALWAYS)) {
                assertThat(other.program.awaitExit()).isOne();
                assertThat(other.program.output()).contains("aeloop-server: another server writes");
            }
        }
    }

    @Test
    void aSignalWaitsForASaveThatWorksAndTheServerGoesOnMeanwhile() throws IOException {
        Path obstacle = Files.createDirectories(dir.resolve("temp-dump.rdb/in the way"));
        try (var server = new ForkedServer(dir, "--busy-reply-threshold 1");
                var client = server.connect()) {
            assertThatThrownBy(() -> new StoredServer(dir, "--save 1 1"))
                    .hasMessageStartingWith("another server writes");

            server.sendSigterm();

            assertThat(server.program.awaitOutput("Not stopping")).isTrue();
            client.ok("SHUTDOWN", "ABORT");
            String slow = "redis.call('SET', 'k', 'v') for i = 1, 500000 do end return 1";
            assertThat(client.call("EVAL", slow, "0")).hasToString(":1");
            Files.delete(obstacle);
            assertThat(client.call("SHUTDOWN")).isEqualTo(Reply.CLOSED);
            assertThat(server.program.awaitExit()).isZero();
        }
        try (var server = new StoredServer(dir, "")) {
            assertThat(server.call("GET k")).isEqualTo("\"v\"");
        }
    }

    @Test
    void aSignalStopsAServerThatIsLoadingWithoutSaving() throws IOException {
        Map<String, String> files = AofLoadingTest.slowAof();
        try (var server = new ForkedServer(StoredServer.write(dir, files), ALWAYS);
                var client = server.connectAfter(" is on ")) {
            assertThat(client.info("loading")).isEqualTo("1");

            server.sendSigterm();

            assertThat(server.program.awaitExit()).isZero();
            assertThat(server.program.output()).doesNotContain(ForkedServer.READY, "Exception");
        }
        assertThat(StoredServer.filesIn(dir).equals(files)).isTrue();
    }
}
