package dev.aeloop.server.durability.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A snapshot that ends early leaves nothing behind. */
class InterruptionTest {
    @TempDir private Path dir;
    private SavingServer server;

    @BeforeEach
    void start() throws IOException {
        server = new SavingServer(dir);
        server.addBallast(100);
        server.run("SELECT 1");
        server.run(SavingServer.numbered("SET key%d old", 300));
        server.run("SETRANGE big 200000 x");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void theSnapshotAfterAFailedOneIsWhole() throws IOException {
        server.beginStalledSave();
        server.run(SavingServer.numbered("SET key%d newer", 100));
        server.run("SWAPDB 0 2", "SET added 1");
        server.disk.full = true;
        server.awaitSave("err");
        server.disk.full = false;

        server.beginStalledSave();
        server.run(SavingServer.numbered("DEL key%d", 200));
        server.finishAndCheck();
    }

    @Test
    void aSnapshotMayFollowACancelledOneAtOnce() throws IOException {
        server.expectPresentData();
        // In one batch, so that the first has not taken a step when the second begins.
        server.run(
                "CONFIG SET appendonly yes",
                "BGREWRITEAOF",
                "SET key1 old",
                "CONFIG SET appendonly no",
                "BGSAVE",
                "SET key1 newer",
                "DEL key2");
        server.finishAndCheck();
    }

    @Test
    void saveRunsWhileARewriteIsHalfDone() throws IOException {
        server.run("BGREWRITEAOF", "SET key1 newer", "SAVE");
        server.expectPresentData();
        server.finishAndCheck();
        Await.untilEquals("0", () -> server.info("aof_rewrite_in_progress"));
        server.beginStalledSave();
        server.finishAndCheck();
    }

    @Test
    void closingEndsTheThreadAndLeavesNoTempFile() throws IOException {
        server.beginStalledSave();
        server.run("FLUSHDB");
        RespClient watcher = server.connect();
        watcher.call("PING");
        var closing = CompletableFuture.runAsync(server.local::close);
        assertThat(watcher.read()).isEqualTo(Reply.CLOSED);
        server.disk.resume();
        closing.join();

        assertThat(server.disk.writers).isNotEmpty().noneMatch(Thread::isAlive);
        try (var files = Files.list(dir)) {
            assertThat(files).noneMatch(file -> file.toString().endsWith(".rdb"));
        }
    }
}
