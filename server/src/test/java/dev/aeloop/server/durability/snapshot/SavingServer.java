package dev.aeloop.server.durability.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Contents;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** A server on a {@link PacedDisk}, which checks its snapshots against the data at their start. */
final class SavingServer implements AutoCloseable {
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
        this(dir, new NativeMemory());
    }

    SavingServer(Path dir, NativeMemory memory) throws IOException {
        this.dir = dir;
        local =
                new LocalServer(
                        time, disk, memory, "--dir", dir.toString(), "--rdbcompression", "no");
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

    long keptBytes() {
        var bytes = new AtomicLong();
        local.inside(core -> bytes.set(core.keyspace().memory().keptBytes()));
        return bytes.get();
    }

    /** Lowers the ceiling on native memory to this much above what is in use. */
    void leaveRoom(long bytes) {
        var used = new AtomicLong();
        local.inside(core -> used.set(core.keyspace().budget().usedBytes()));
        run("CONFIG SET max-native-memory " + (used.get() + bytes));
    }

    void awaitWaitingClients(int count) {
        Await.untilEquals(String.valueOf(count), () -> info("blocked_clients"));
    }

    void awaitSave(String status) {
        disk.resume();
        Await.untilEquals("0", () -> info("rdb_bgsave_in_progress"));
        assertThat(info("rdb_last_bgsave_status")).isEqualTo(status);
    }

    void finishAndCheck() throws IOException {
        awaitSave("ok");
        check();
    }

    /** Loads the files on a server with these options, whose clock is at the snapshot's start. */
    void check(String... options) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(options));
        Collections.addAll(arguments, "--dir", dir.toString());
        var then = new ManualTime();
        then.advanceMillis(expectedMillis - ManualTime.START_MILLIS);
        try (var copy = new LocalServer(then, arguments.toArray(String[]::new))) {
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
