package dev.aeloop.server.durability.replication;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RealRedis;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a primary does for those who ask it for a snapshot. */
class SyncRequestTest extends ReplicationFixture {
    private static final String LIBRARY =
            "#!lua name=kept\nredis.register_function('seven', function() return 7 end)";

    @Test
    void redisCliBacksUpTheFunctions() throws IOException, InterruptedException {
        Node primary = primaryWithAKeyAndALibrary();
        Path dir = newFolder();
        Process cli =
                new ProcessBuilder(
                                RealRedis.program("redis-cli"),
                                "-h",
                                Loopback.HOST,
                                "-p",
                                String.valueOf(primary.port()),
                                "--functions-rdb",
                                dir.resolve("dump.rdb").toString())
                        .start();
        adopt(cli::destroy);
        assertThat(cli.waitFor(60, TimeUnit.SECONDS)).isTrue();
        assertThat(cli.exitValue()).isZero();

        Node restored = adopt(new RedisNode(RealRedis.start("--dir", dir.toString()), dir));
        assertThat(restored.call("FCALL seven 0")).isEqualTo(":7");
        assertThat(restored.call("DBSIZE")).isEqualTo(":0");
    }

    @ParameterizedTest
    @CsvSource({"FUNCTIONS rdb-only 1, SYNC, 1", "'\"\"', PSYNC ? -1, 0"})
    void aFilteredSnapshotHasNoKeysAndNoStreamFollows(String filter, String sync, int libraries)
            throws IOException {
        Node primary = primaryWithAKeyAndALibrary();
        String received;
        try (var socket = new Socket(Loopback.HOST, primary.port())) {
            socket.setSoTimeout(60_000);
            String requests = "REPLCONF rdb-filter-only " + filter + "\r\n" + sync + "\r\n";
            socket.getOutputStream().write(requests.getBytes(StandardCharsets.ISO_8859_1));
            received =
                    new String(socket.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        String file = received.substring(received.indexOf("REDIS"));
        assertThat(received).contains("\r\n$" + file.length() + "\r\nREDIS");

        Path dir = newFolder();
        Files.writeString(dir.resolve("dump.rdb"), file, StandardCharsets.ISO_8859_1);
        Node restored = ours(dir, "");
        assertThat(restored.client.call("FUNCTION", "LIST").items()).hasSize(libraries);
        assertThat(restored.call("DBSIZE")).isEqualTo(":0");
    }

    @Test
    void redisCliFollowsTheStreamAfterASnapshotWithNoKeys() throws IOException {
        Node primary = primaryWithAKeyAndALibrary();
        var command =
                new ProcessBuilder(
                        RealRedis.program("redis-cli"),
                        "-h",
                        Loopback.HOST,
                        "-p",
                        String.valueOf(primary.port()),
                        "--replica");
        try (var cli = Program.start(command)) {
            assertThat(cli.awaitOutput("Logging commands")).as(cli::output).isTrue();

            primary.ok("SET later value");

            assertThat(cli.awaitOutput("\"SET\",\"later\",\"value\"")).as(cli::output).isTrue();
        }
    }

    @Test
    void anUnknownFilterIsRefused() throws IOException {
        assertThat(ours().client.call("REPLCONF", "rdb-filter-only", "functions keys").text())
                .isEqualTo("ERR Unsupported rdb-filter-only option: keys");
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "The name goes when the process ends")
    void aSyncByWayOfAFileHasNoNameThatACrashCouldLeave() throws IOException {
        Node primary = ours("--repl-diskless-sync no --rdb-key-save-delay 1000000");
        repeat(primary, 1000, i -> "SET key" + i + " v");
        Node replica = ours();
        replica.pointAt(primary.port());
        primary.awaitLog("Sending a snapshot");
        assertThat(primary.info("slave0")).contains("state=wait_bgsave");
        assertThat(primary.dir).isDirectoryNotContaining("glob:**/temp-*");

        primary.ok("CONFIG SET rdb-key-save-delay 0");
        assertLevel(replica, primary);
    }

    @Test
    void aSyncWhoseFileCannotBeMadeIsDroppedWithTheCause() throws IOException {
        Node primary = ours("--repl-diskless-sync no --enable-protected-configs yes");
        Path gone = newFolder();
        primary.client.ok("CONFIG", "SET", "dir", gone.toString());
        Files.delete(gone);
        connect(primary).send("SYNC");
        primary.awaitLog(gone.getFileName() + gone.getFileSystem().getSeparator() + "temp-sync-");
    }

    @ParameterizedTest
    @CsvSource({"PING, ping", "SET k v, set"})
    void aReplicaThatCausesAReplyIsDisconnected(String request, String name) throws IOException {
        Node primary = ours();
        connect(primary).sendRaw("SYNC\r\n" + request + "\r\n");
        primary.awaitLog("Replica generated a reply to command '" + name + "'");
        primary.awaitInfo("connected_slaves", "0");
        assertThat(primary.call("DBSIZE")).isEqualTo(":0");
    }

    @Test
    void debugReplicateRunsACommandOnlyOnReplicas() throws IOException {
        Node primary = ours("--enable-debug-command yes");
        Node replica = ours();
        replica.follow(primary);
        primary.ok("DEBUG REPLICATE SET k v");
        replica.catchUpWith(primary);
        assertThat(replica.call("GET k")).isEqualTo("\"v\"");
        assertThat(primary.call("DBSIZE")).isEqualTo(":0");
    }

    @Test
    void infoSplitsTheStreamsBufferBetweenBacklogAndReplicas() throws IOException {
        Node primary = ours("--repl-backlog-size 16384 --shutdown-timeout 0");
        RespClient loading = connect(primary);
        loading.send("REPLCONF", "capa", "eof");
        loading.send("PSYNC", "?", "-1");
        primary.await(true, () -> String.valueOf(primary.info("slave0")).contains("online"));
        primary.ok("SET k " + "v".repeat(100_000));
        long total = primary.number("mem_total_replication_buffers");
        assertThat(total).isGreaterThan(100_000);
        assertThat(primary.number("mem_replication_backlog")).isEqualTo(16384);
        assertThat(primary.number("mem_clients_slaves")).isEqualTo(total - 16384);

        loading.close();
        primary.awaitInfo("mem_clients_slaves", "0");
    }

    private Node primaryWithAKeyAndALibrary() throws IOException {
        Node primary = ours();
        primary.ok("SET k v");
        primary.client.call("FUNCTION", "LOAD", LIBRARY);
        return primary;
    }
}
