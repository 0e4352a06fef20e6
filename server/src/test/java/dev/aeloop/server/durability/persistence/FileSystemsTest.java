package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.durability.persistence.StoredServer.ALWAYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.durability.persistence.WatchedDisk.Kind;
import dev.aeloop.server.host.runtime.LocalServer;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Saving on shared mounts and on Windows, and the paths in errors. */
class FileSystemsTest {
    private static final String BOTH = ALWAYS + " --save 3600 1000";

    @TempDir Path dir;
    private final WatchedDisk disk = new WatchedDisk();

    @ParameterizedTest
    @ValueSource(strings = {"Invalid argument", "No locks available", "Operation not supported"})
    void aFolderThatCannotBeSyncedStopsNothing(String reason) throws IOException {
        disk.fail(operation -> operation.kind() == Kind.SYNC_DIRECTORY, reason);
        useEveryFile();
    }

    @Test
    void noOpenFileIsRenamedReplacedOrDeleted() throws IOException {
        List<Object> refused = new CopyOnWriteArrayList<>();
        disk.before =
                operation -> {
                    if (operation.kind() == Kind.SYNC_DIRECTORY) {
                        throw new AccessDeniedException(operation.path().toString());
                    }
                    if ((operation.kind() == Kind.MOVE || operation.kind() == Kind.DELETE)
                            && (disk.isOpen(operation.from()) || disk.isOpen(operation.path()))) {
                        refused.add(operation);
                        throw new AccessDeniedException(operation.path().toString());
                    }
                };

        useEveryFile();

        assertThat(refused).isEmpty();
    }

    @Test
    void aRenameWaitsForAnotherProgramToCloseTheFile() throws IOException {
        var tries = new AtomicInteger();
        disk.before =
                operation -> {
                    if (operation.is(Kind.MOVE, "dump.rdb") && tries.incrementAndGet() <= 3) {
                        throw new AccessDeniedException(operation.path().toString());
                    }
                };
        try (var server = start("")) {
            server.client.ok("SAVE");
            assertThat(tries).hasValue(4);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SYNC_DIRECTORY, '', Input/output error",
        "SYNC, temp-dump.rdb, Invalid argument",
        "WRITE, temp-dump.rdb, No space left on device",
        "MOVE, dump.rdb, Input/output error"
    })
    void aRealErrorCountsAndNamesItsPath(Kind kind, String name, String reason) throws IOException {
        try (var server = start("")) {
            disk.fail(operation -> operation.kind() == kind, reason);
            assertThat(server.call("SAVE")).contains(dir.resolve(name) + ": " + reason);
            disk.mend();
        }
    }

    @Test
    void aFailedWriteNamesTheIncrFileByItsPresentName() throws IOException {
        try (var server = start(StoredServer.EVERYSEC)) {
            disk.fill();
            server.call("SET k v");
            assertThat(server.call("SET k v"))
                    .contains(
                            dir.resolve("appendonlydir/appendonly.aof.1.incr.aof") + ": No space");
            disk.mend();
        }
    }

    @Test
    void aRewriteThatEndsWhileItNamesItsPartsLeavesNothing() throws IOException {
        try (var server = start(ALWAYS)) {
            Map<String, String> before = StoredServer.filesIn(dir);
            disk.fail(operation -> operation.is(Kind.MOVE, ".*incr.aof"), "Input/output error");

            server.finish("BGREWRITEAOF");

            assertThat(server.client.info("aof_last_bgrewrite_status")).isEqualTo("err");
            assertThat(StoredServer.filesIn(dir)).isEqualTo(before);
            server.client.ok("SET", "k", "v");
        }
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "has no such names")
    void anAofsNameMayHoldLineEnds() throws IOException {
        String[] options = {
            "--dir", dir.toString(), "--appendonly", "yes", "--appendfilename", "a\n b"
        };
        for (int start = 1; start <= 2; start++) {
            try (var server = new LocalServer(new ManualTime(), disk, options)) {
                assertThat(server.client.call("INCR", "n")).hasToString(":" + start);
            }
        }
    }

    @Test
    void aFolderInTheSnapshotsPlaceIsNamed() throws IOException {
        try (var server = start("")) {
            Path folder = Files.createDirectory(dir.resolve("dump.rdb"));
            assertThat(server.call("SAVE")).contains(" -> " + folder + ": ");
            Files.delete(folder);
        }
    }

    private void useEveryFile() throws IOException {
        for (int start = 0; start < 2; start++) {
            try (var server = start(BOTH)) {
                for (String command :
                        List.of(
                                "SAVE",
                                "BGSAVE",
                                "BGREWRITEAOF",
                                "CONFIG SET appendonly no",
                                "CONFIG SET appendonly yes")) {
                    server.finish(command);
                    assertThat(server.call("INCR n")).startsWith(":");
                }
                assertThat(server.call("INFO persistence")).doesNotContain(":err");
                assertThat(server.log).noneMatch(line -> line.contains("Cannot"));
            }
        }
        assertThat(StoredServer.filesIn(dir)).as("snapshot, manifest, base, increment").hasSize(4);
        try (var server = start(BOTH)) {
            assertThat(server.call("INCR n")).isEqualTo(":11");
        }
    }

    private StoredServer start(String options) throws IOException {
        return new StoredServer(dir, options, disk, new ManualTime());
    }
}
