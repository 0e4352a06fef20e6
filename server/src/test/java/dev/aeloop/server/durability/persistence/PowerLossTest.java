package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.durability.persistence.StoredServer.ALWAYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.durability.persistence.WatchedDisk.Kind;
import dev.aeloop.server.testing.Backwards;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cuts the power at every operation of a run, and starts a server on what could be left. */
class PowerLossTest {
    @TempDir Path dir;

    private int folderCount;
    private long written;

    private interface Scenario {
        void run(StoredServer server, PowerCuts cuts) throws IOException;
    }

    @Test
    void firstStartWritesAndRewrites() throws IOException {
        PowerCuts cuts =
                run(
                        Map.of(),
                        ALWAYS,
                        (server, promises) -> {
                            promises.promise(write(server.client));
                            promises.promise(write(server.client));
                            writeBetweenBackgroundOperations(server, promises::promise);
                            server.finish("BGREWRITEAOF");
                            server.disk.mend();
                            promises.promise(write(server.client));
                            server.finish("BGREWRITEAOF");
                            promises.promise(write(server.client));
                        });

        assertEveryImageHolds(cuts, ALWAYS);
    }

    @Test
    void turningTheAofOn() throws IOException {
        PowerCuts cuts =
                run(
                        Map.of(),
                        "--appendfsync always",
                        (server, promises) -> {
                            write(server.client);
                            server.call("SAVE");
                            promises.promise(written);
                            writeBetweenBackgroundOperations(server, unused -> {});
                            server.finish("CONFIG SET appendonly yes");
                            server.disk.mend();
                            promises.promise(written);
                            promises.promise(write(server.client));
                        });

        assertEveryImageHolds(cuts, ALWAYS);
    }

    @Test
    void saves() throws IOException {
        PowerCuts cuts =
                run(
                        Map.of(),
                        "--save 3600 1",
                        (server, promises) -> {
                            write(server.client);
                            server.call("SAVE");
                            promises.promise(written);
                            long saved = write(server.client);
                            writeBetweenBackgroundOperations(server, unused -> {});
                            server.finish("BGSAVE");
                            server.disk.mend();
                            promises.promise(saved);
                            server.call("SHUTDOWN");
                            promises.promise(written);
                        });

        assertEveryImageHolds(cuts, "");
    }

    @Test
    void underEverysecASecondLater() throws IOException {
        PowerCuts cuts =
                run(
                        Map.of(),
                        StoredServer.EVERYSEC,
                        (server, promises) -> {
                            write(server.client);
                            server.finish("BGREWRITEAOF");
                            write(server.client);
                            server.time.advanceMillis(1000);
                            server.awaitCron();
                            server.awaitInfo("aof_pending_bio_fsync", "0");
                            promises.promise(written);
                            write(server.client);
                            server.call("SHUTDOWN");
                            promises.promise(written);
                        });

        assertEveryImageHolds(cuts, ALWAYS);
    }

    @Test
    void aSecondCutWhileAFirstAofThatWasCutOffIsMadeAgain() throws IOException {
        Path saved = newFolder(Map.of());
        try (var server = new StoredServer(saved, "")) {
            List.of("INCR n", "RPUSH list 1", "SAVE").forEach(server::call);
        }
        PowerCuts first = run(StoredServer.filesIn(saved), ALWAYS, (server, cuts) -> {});
        Map<String, String> image =
                first.images().keySet().stream()
                        .filter(files ->
                                files.containsKey("appendonlydir/appendonly.aof.1.base.rdb"))
                        .findFirst()
                        .orElseThrow();
        Map<String, String> withoutOldFile = new HashMap<>(image);
        withoutOldFile.remove("dump.rdb");

        assertEveryImageHolds(run(withoutOldFile, ALWAYS, (server, cuts) -> {}), ALWAYS);
        written = 1;
        assertEveryImageHolds(
                run(image, ALWAYS, (server, promises) -> promises.promise(write(server.client))),
                ALWAYS);
    }

    @Test
    void aSecondCutAfterATornTailWasCutOff() throws IOException {
        PowerCuts first = run(Map.of(), ALWAYS, (server, unused) -> write(server.client));
        Map<String, String> image = new HashMap<>(Backwards.of(first.images().keySet()).get(0));
        String torn = RespClient.encode("MULTI") + RespClient.encode("SET", "n", "9".repeat(300));
        image.merge(
                "appendonlydir/appendonly.aof.1.incr.aof", "", (unusedString, unusedToo) -> torn);
        written = 0;

        assertEveryImageHolds(
                run(image, ALWAYS, (server, promises) -> promises.promise(write(server.client))),
                ALWAYS);
    }

    private PowerCuts run(Map<String, String> files, String options, Scenario scenario)
            throws IOException {
        Path folder = newFolder(files);
        var cuts = new PowerCuts(folder);
        var disk = new WatchedDisk();
        disk.after = cuts;
        cuts.promise(written);
        try (var server = new StoredServer(folder, options, disk, new ManualTime())) {
            scenario.run(server, cuts);
        }
        return cuts;
    }

    private synchronized long write(RespClient client) {
        client.sendRaw("MULTI\nINCR n\nRPUSH list " + ++written + "\nEXEC\n");
        assertThat(client.read(4)).endsWith("[:%d :%d]".formatted(written, written));
        return written;
    }

    private void writeBetweenBackgroundOperations(StoredServer server, LongConsumer acknowledged) {
        RespClient writer = server.connect();
        server.disk.before =
                operation -> {
                    // The loop would wait for the sync of an increment that it writes to.
                    if (!Thread.currentThread().getName().equals("aeloop-server")
                            && !operation.is(Kind.SYNC, ".*incr.aof")) {
                        acknowledged.accept(write(writer));
                    }
                };
    }

    private void assertEveryImageHolds(PowerCuts cuts, String options) throws IOException {
        assertThat(cuts.images()).hasSizeGreaterThan(3);
        for (Map.Entry<Map<String, String>, Long> image : cuts.images().entrySet()) {
            try (var server = new StoredServer(newFolder(image.getKey()), options)) {
                long count = Long.parseLong("0" + server.client.call("GET", "n").text());
                assertThat(count)
                        .as("%s", image.getKey().keySet())
                        .isBetween(image.getValue(), written);
                assertThat(server.client.call("LRANGE", "list", "0", "-1").texts())
                        .isEqualTo(
                                LongStream.rangeClosed(1, count).mapToObj(Long::toString).toList());
            }
        }
    }

    private Path newFolder(Map<String, String> files) throws IOException {
        return StoredServer.write(dir.resolve("" + folderCount++), files);
    }
}
