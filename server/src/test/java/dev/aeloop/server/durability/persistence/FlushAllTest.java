package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.durability.persistence.StoredServer.ALWAYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.durability.persistence.WatchedDisk.Kind;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No older snapshot undoes FLUSHALL, or any other state that has reached the disk. */
class FlushAllTest {
    private static final String SAVING = "--save 3600 1000";

    @TempDir Path dir;
    @TempDir Path copies;
    private int copyCount;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "FLUSHALL\nSET new 1\nSAVE\n",
                "MULTI\nFLUSHALL ASYNC\nSET new 1\nEXEC\n",
                "EVAL \"redis.call('FLUSHALL') redis.call('SET', 'new', 1)\" 0\n"
            })
    void flushAllEndsABackgroundSaveAndIsSavedBeforeItsReply(String requests) throws IOException {
        try (var server = new StoredServer(dir, SAVING)) {
            beginSlowly(server, "BGSAVE");

            server.client.sendRaw("CONFIG SET rdb-key-save-delay 0\n" + requests);
            for (long i = requests.lines().count(); i >= 0; i--) {
                assertThat(server.client.read().toString()).doesNotStartWith("-");
            }

            assertThat(server.client.info("rdb_bgsave_in_progress")).isEqualTo("0");
            assertThat(server.client.info("rdb_last_bgsave_status")).isEqualTo("ok");
            assertThat(keysAfterKill("")).contains("new").doesNotContain("stale");
        }
    }

    @Test
    void withNoSavePointsFlushAllEndsTheSaveWithoutWaitingForTheDisk() throws IOException {
        try (var server = new StoredServer(dir, "")) {
            server.client.ok("CONFIG", "SET", "save", "");
            var syncing = new CompletableFuture<Void>();
            var release = new CompletableFuture<Void>();
            server.disk.before =
                    operation -> {
                        if (operation.is(Kind.SYNC, "temp-.*")) {
                            syncing.complete(null);
                            release.join();
                        }
                    };
            try {
                server.call("SET stale 1");
                server.call("BGSAVE");
                syncing.join();
                server.client.ok("FLUSHALL");
                assertThat(server.client.info("rdb_bgsave_in_progress")).isEqualTo("0");
            } finally {
                release.complete(null);
            }
        }
        assertThat(StoredServer.filesIn(dir)).isEmpty();
    }

    @Test
    void aFlushAllThatCannotBeSavedIsSavedOnceTheDiskWorks() throws IOException {
        try (var server = new StoredServer(dir, SAVING)) {
            server.call("SET stale 1");
            server.call("SAVE");
            server.disk.fill();

            server.client.ok("FLUSHALL");
            server.awaitInfo("rdb_last_bgsave_status", "err");
            server.disk.mend();
            server.time.advanceMillis(2000);
            server.awaitInfo("rdb_last_bgsave_status", "ok");

            assertThat(keysAfterKill("")).doesNotContain("stale");
        }
    }

    @Test
    void aFlushAllThatCannotBeSavedRefusesNoWriteIfThereIsNoOldFile() throws IOException {
        try (var server = new StoredServer(dir, SAVING)) {
            server.disk.fill();
            assertFlushAllIsNotRetried(server);
        }
    }

    @Test
    void norIfARestartWouldLoadTheAof() throws IOException {
        try (var server = new StoredServer(dir, SAVING + " " + ALWAYS)) {
            server.call("SET stale 1");
            server.call("SAVE");
            server.disk.fail(
                    operation -> operation.is(Kind.WRITE, "temp-dump.rdb"), WatchedDisk.NO_SPACE);
            assertFlushAllIsNotRetried(server);
            assertThat(keysAfterKill(ALWAYS)).contains("new").doesNotContain("stale");
        }
    }

    private static void assertFlushAllIsNotRetried(StoredServer server) {
        long saveCount = Long.parseLong(server.client.info("rdb_saves"));
        server.client.ok("FLUSHALL");
        // A retry would have begun, and been counted, before the reply left.
        assertThat(server.client.info("rdb_saves")).isEqualTo(String.valueOf(saveCount + 1));
        assertThat(server.log).anyMatch(line -> line.contains("Cannot save"));
        server.client.ok("SET", "new", "1");
        server.disk.mend();
    }

    @Test
    void flushAllDuringARewriteHoldsBeforeAndAfterItsEnd() throws IOException {
        try (var server = new StoredServer(dir, ALWAYS)) {
            beginSlowly(server, "BGREWRITEAOF");

            server.client.ok("FLUSHALL");
            assertThat(keysAfterKill(ALWAYS)).doesNotContain("stale");
            server.finish("CONFIG SET rdb-key-save-delay 0");
            assertThat(keysAfterKill(ALWAYS)).doesNotContain("stale");
        }
    }

    @Test
    void flushAllDuringTheFirstRewriteReplacesTheOldAof() throws IOException {
        try (var server = new StoredServer(dir, ALWAYS)) {
            server.call("SET stale 1");
            server.call("CONFIG SET appendonly no");
            beginSlowly(server, "CONFIG SET appendonly yes");

            server.client.ok("FLUSHALL");

            assertThat(keysAfterKill(ALWAYS)).doesNotContain("stale");
        }
    }

    @Test
    void flushAllDuringAFullSyncHoldsOnBothDisks(@TempDir Path replicaDir) throws IOException {
        try (var primary = new StoredServer(dir, SAVING + " --repl-diskless-sync-delay 0");
                var replica = new StoredServer(replicaDir, SAVING)) {
            primary.call("SET stale 1");
            primary.call("CONFIG SET rdb-key-save-delay 1800000000");
            replica.call("REPLICAOF " + Loopback.HOST + " " + primary.thread.engine().port());
            primary.awaitInfo("current_save_keys_processed", "1");

            primary.client.ok("FLUSHALL");
            primary.call("SET new 1");
            primary.call("CONFIG SET rdb-key-save-delay 0");
            Await.untilEquals(":1", () -> replica.call("EXISTS new"));

            assertThat(keysAfterKill("")).doesNotContain("stale");
            assertThat(StoredServer.filesIn(replicaDir).get("dump.rdb")).doesNotContain("stale");
        }
    }

    @Test
    void shutdownOutlastsABackgroundSave() throws IOException {
        try (var server = new StoredServer(dir, SAVING)) {
            beginSlowly(server, "BGSAVE");
            server.client.sendRaw("RENAME stale new\nCONFIG SET rdb-key-save-delay 0\nSHUTDOWN\n");
            server.client.read();
        }
        assertThat(keysAfterKill("")).contains("new").doesNotContain("stale");
    }

    private static void beginSlowly(StoredServer server, String command) {
        server.call("SET stale 1");
        server.call("CONFIG SET rdb-key-save-delay 1800000000");
        server.call(command);
        server.awaitInfo("current_save_keys_processed", "1");
    }

    /** Starts another server on a copy of the files as they are now. */
    private String keysAfterKill(String options) throws IOException {
        Path copy = StoredServer.write(copies.resolve("" + copyCount++), StoredServer.filesIn(dir));
        try (var restarted = new StoredServer(copy, options)) {
            return restarted.call("KEYS *");
        }
    }
}
