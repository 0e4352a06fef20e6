package dev.aeloop.server.durability.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Opens the files that earlier releases wrote. A folder, once committed, never changes. */
class KeptFilesTest {
    private static final Path KEPT = Path.of("src/test/resources/kept");
    private static final Path PRESENT_FORMAT = KEPT.resolve("rdb-11");
    private static final String CONTENTS = "contents.txt";

    @TempDir Path dir;

    @BeforeAll
    static void recordANewFormat() throws IOException {
        if (!Boolean.getBoolean("aeloop.record") || Files.exists(PRESENT_FORMAT)) {
            return;
        }
        try (var server =
                new StoredServer(Files.createDirectories(PRESENT_FORMAT), StoredServer.ALWAYS)) {
            SampleData.add(server.client, "small", 5);
            // Lower limits give the formats of large values in a small file.
            for (String type : List.of("hash", "set", "zset")) {
                server.call("CONFIG SET " + type + "-max-listpack-entries 2");
            }
            server.call(
                    "CONFIG SET set-max-intset-entries 2 list-max-listpack-size 2 stream-node-max-entries 2");
            SampleData.add(server.client, "large", 7);
            server.finish("BGREWRITEAOF");
            SampleData.add(server.client, "logged", 5);
            server.call("SAVE");
            Files.write(PRESENT_FORMAT.resolve(CONTENTS), SampleData.describe(server.client));
        }
        Files.delete(PRESENT_FORMAT.resolve(".dump.rdb.lock"));
        Files.delete(PRESENT_FORMAT.resolve("appendonlydir/.appendonly.aof.lock"));
    }

    static List<Path> folders() throws IOException {
        try (Stream<Path> folders = Files.list(KEPT)) {
            return folders.filter(Files::isDirectory).toList();
        }
    }

    @ParameterizedTest
    @MethodSource("folders")
    void theSnapshotAndTheAofEachHoldEverything(Path folder) throws IOException {
        List<String> expected = Files.readAllLines(folder.resolve(CONTENTS));
        StoredServer.write(dir, StoredServer.filesIn(folder));
        for (String options : List.of("", StoredServer.ALWAYS)) {
            try (var server = new StoredServer(dir, options)) {
                assertThat(SampleData.describe(server.client)).containsExactlyElementsOf(expected);
            }
            Files.deleteIfExists(dir.resolve("dump.rdb"));
        }
    }
}
