package dev.aeloop.server.durability.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Contents;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A server on a {@link PacedDisk}, which checks its snapshots against the data at their start. */
final class SavingServer implements AutoCloseable {
    /** Short enough for the string to be stored inline. */
    static final int BALLAST_BYTES = 30_000;

    final PacedDisk disk = new PacedDisk();
    final ManualTime time = new ManualTime();
    final LocalServer local;
    final RespClient client;
    private final Path dir;
    private final List<RespClient> others = new ArrayList<>();
    private final RespClient reader;
    private Map<String, Object> expected = Map.of();
    private long expectedMillis;

    SavingServer(Path dir) throws IOException {
        this.dir = dir;
        local = new LocalServer(time, disk, "--dir", dir.toString(), "--rdbcompression", "no");
        client = local.client;
        reader = connect();
    }

    RespClient connect() {
        others.add(local.connect());
        return others.get(others.size() - 1);
    }

    /** Sends inline commands together, and returns their replies, of which none may be an error. */
    List<String> run(List<String> commands) {
        client.sendRaw(String.join("\n", commands) + "\n");
        List<String> replies = client.read(commands.size());
        assertThat(replies).noneMatch(reply -> reply.startsWith("-"));
        return replies;
    }

    List<String> run(String... commands) {
        return run(List.of(commands));
    }

    /** A hundred of these are more than the walk gets through while the disk is paused. */
    void addBallast(int count) {
        run(numbered("SETRANGE ballast%d " + (BALLAST_BYTES - 1) + " x", count));
    }

    static List<String> numbered(String format, int count) {
        return IntStream.range(0, count).mapToObj(format::formatted).toList();
    }

    /** Records the present data as what the next snapshot must hold. */
    void expectPresentData() {
        expected = Contents.of(reader);
        expectedMillis = time.now().toEpochMilli();
    }

    /** Begins a snapshot that gets no further than the paused disk allows. */
    void beginStalledSave() {
        expectPresentData();
        disk.pause();
        run("BGSAVE");
        disk.awaitStalledWrite();
    }

    String info(String field) {
        return reader.info(field);
    }

    long takenKeys() {
        return Long.parseLong(info("current_save_keys_processed"));
    }

    void awaitWaitingClients(int count) {
        Await.untilEquals(String.valueOf(count), () -> info("blocked_clients"));
    }

    void awaitSave(String status) {
        disk.resume();
        Await.untilEquals("0", () -> info("rdb_bgsave_in_progress"));
        assertThat(info("rdb_last_bgsave_status")).isEqualTo(status);
    }

    /** Lets the snapshot end, and loads it on a server whose clock is at its beginning. */
    void finishAndCheck() throws IOException {
        awaitSave("ok");
        var then = new ManualTime();
        then.advanceMillis(expectedMillis - ManualTime.START_MILLIS);
        try (var copy = new LocalServer(then, "--dir", dir.toString())) {
            Map<String, Object> loaded = Contents.of(copy.client);
            assertThat(loaded.keySet()).isEqualTo(expected.keySet());
            assertThat(loaded.keySet().stream().filter(k -> !loaded.get(k).equals(expected.get(k))))
                    .as("keys whose values differ")
                    .isEmpty();
        }
    }

    @Override
    public void close() {
        disk.resume();
        others.forEach(RespClient::close);
        local.close();
    }
}
