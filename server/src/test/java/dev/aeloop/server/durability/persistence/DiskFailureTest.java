package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.durability.persistence.StoredServer.ALWAYS;
import static dev.aeloop.server.durability.persistence.StoredServer.EVERYSEC;
import static dev.aeloop.server.durability.persistence.WatchedDisk.INCR_FILE;
import static dev.aeloop.server.durability.persistence.WatchedDisk.NO_SPACE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.durability.persistence.WatchedDisk.Kind;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each row of the manual's table of failures, up to the recovery and a restart. */
class DiskFailureTest {
    private static final String LOG_REFUSAL = "-MISCONF Errors writing to the AOF file: ";
    private static final String IO_ERROR = "Input/output error";

    @TempDir Path dir;

    @Test
    void aFailedBackgroundSaveRefusesWritesUntilOneWorks() throws IOException {
        try (var server = new StoredServer(dir, "--save 3600 100")) {
            server.call("SET k old");
            server.call("SAVE");
            Map<String, String> good = StoredServer.filesIn(dir);
            server.call("SET k new");
            server.disk.fill();

            server.finish("BGSAVE");

            assertRefusesOnlyWrites(server, "-MISCONF Redis is configured to save", "new");
            assertThat(server.client.info("rdb_last_bgsave_status")).isEqualTo("err");
            assertThat(server.call("SAVE"))
                    .isEqualTo("-ERR " + dir.resolve("temp-dump.rdb") + ": " + NO_SPACE);
            assertThat(StoredServer.filesIn(dir)).isEqualTo(good);
            server.call("CONFIG SET stop-writes-on-bgsave-error no");
            assertThat(server.call("SET other v")).isEqualTo("+OK");
            server.call("CONFIG SET stop-writes-on-bgsave-error yes");

            server.disk.mend();
            server.time.advanceMillis(2000);
            Await.untilEquals("+PONG", () -> server.call("PING"));
            server.client.call("SHUTDOWN", "NOSAVE");
        }
        assertAfterRestart("", "new");
    }

    @Test
    void withNoSavePointsAFailedSaveRefusesNothing() throws IOException {
        try (var server = new StoredServer(dir, "")) {
            server.disk.fill();
            server.finish("BGSAVE");
            assertThat(server.call("SET k v")).isEqualTo("+OK");
        }
    }

    @Test
    void underAlwaysAFullDiskHoldsRepliesUntilARetryWorks() throws IOException {
        try (var server = new StoredServer(dir, ALWAYS)) {
            RespClient writer = server.connect();
            var tries = new AtomicInteger();
            server.disk.fail(
                    each -> each.kind() == Kind.WRITE && tries.incrementAndGet() > 0, NO_SPACE);

            writer.send("APPEND", "k", "v");
            var reply = CompletableFuture.supplyAsync(writer::read);

            Await.untilEquals(true, () -> tries.get() > 3);
            assertRefusesOnlyWrites(server, aofRefusal(NO_SPACE), "v");
            assertThat(server.client.info("aof_last_write_status")).isEqualTo("err");
            assertThat(reply).isNotDone();
            server.disk.mend();
            assertThat(reply.join()).hasToString(":1");
            assertThat(server.call("APPEND k w")).isEqualTo(":2");
        }
        assertAfterRestart(ALWAYS, "vw");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SADD s m\n", "MULTI\nSADD s m\nEXEC\n"})
    void aWriteThatChangedNothingSharesTheFateOfThoseBeforeIt(String request) throws IOException {
        try (var server = new StoredServer(dir, ALWAYS)) {
            List<RespClient> writers = List.of(server.connect(), server.connect());
            writers.forEach(writer -> writer.call("PING"));
            server.disk.before =
                    operation -> {
                        if (operation.is(Kind.SYNC, INCR_FILE)) {
                            writers.forEach(writer -> writer.sendRaw(request));
                            server.disk.fail(each -> each.is(Kind.SYNC, INCR_FILE), IO_ERROR);
                        }
                    };

            server.call("SET k v");

            assertThat(writers).allMatch(writer -> writer.read().equals(Reply.CLOSED));
        }
    }

    @Test
    void turningTheAofOffDoesNotAcknowledgeWhatItHeld() throws IOException {
        try (var server = new StoredServer(dir, ALWAYS)) {
            RespClient writer = server.connect();
            server.disk.fill();
            writer.send("SET", "k", "v");
            server.awaitInfo("aof_last_write_status", "err");

            server.client.ok("CONFIG", "SET", "appendonly", "no");

            assertThat(writer.read()).isEqualTo(Reply.CLOSED);
            assertThat(server.call("SET k w")).isEqualTo("+OK");
        }
    }

    @Test
    void underEverysecWritesWaitInMemoryForSpace() throws IOException {
        try (var server = new StoredServer(dir, EVERYSEC)) {
            server.disk.fill();

            assertThat(server.call("APPEND k v")).isEqualTo(":1");

            assertRefusesOnlyWrites(server, aofRefusal(NO_SPACE), "v");
            assertThat(server.call("SHUTDOWN")).startsWith("-ERR Errors trying to SHUTDOWN");
            server.disk.mend();
            Await.untilEquals(":2", () -> server.call("APPEND k w"));
        }
        assertAfterRestart(EVERYSEC, "vw");
    }

    @ParameterizedTest
    @ValueSource(strings = {ALWAYS, EVERYSEC})
    void aFailedSyncIsNeverRetriedAndOnlyARewriteEndsIt(String options) throws IOException {
        var syncs = new AtomicInteger();
        try (var server = new StoredServer(dir, options)) {
            server.disk.fail(
                    each ->
                            each.is(Kind.OPEN, "temp-.*")
                                    || (each.is(Kind.SYNC, "appendonly.aof.1.incr.aof")
                                            && syncs.incrementAndGet() == 1),
                    IO_ERROR);

            Reply reply = server.connect().call("APPEND", "k", "v");
            server.time.advanceMillis(1000);

            assertThat(reply).hasToString(options.equals(ALWAYS) ? "closed" : ":1");
            server.awaitInfo("aof_last_bgrewrite_status", "err");
            server.time.advanceMillis(30_000);
            server.awaitInfo("aof_rewrites_consecutive_failures", "2");
            assertRefusesOnlyWrites(server, aofRefusal(IO_ERROR), "v");

            server.disk.before =
                    each -> syncs.addAndGet(each.is(Kind.SYNC, ".*\\.1\\.incr.aof") ? 1 : 0);
            server.time.advanceMillis(30_000);
            Await.untilEquals(":2", () -> server.call("APPEND k w"));
        }
        assertThat(syncs).hasValue(1);
        assertAfterRestart(options, "vw");
    }

    @Test
    void aChangeThatCouldNotBeAppendedIsMadeGoodByARewrite() throws IOException {
        try (var server = new StoredServer(dir, ALWAYS)) {
            server.call("SET k v");
            server.disk.fill();

            // What the dispatcher does after a command has run out of memory part-way.
            LocalServer.inside(
                    server.thread,
                    core -> {
                        core.propagator().beginUnit();
                        core.propagator().markUnitIncomplete();
                        core.propagator().endUnit();
                    });

            server.awaitInfo("aof_last_bgrewrite_status", "err");
            assertRefusesOnlyWrites(server, LOG_REFUSAL + "a command failed part-way", "v");
            server.disk.mend();
            server.time.advanceMillis(2000);
            Await.untilEquals(":2", () -> server.call("APPEND k w"));
        }
        assertAfterRestart(ALWAYS, "vw");
    }

    @Test
    void aRewriteMayFailAtAnyOfItsOperations() throws IOException {
        int failing = 0;
        for (boolean failed = true; failed; ) {
            failed = failRewriteAt(dir.resolve("" + ++failing), failing);
        }
        assertThat(failing).isGreaterThan(20);
    }

    private static boolean failRewriteAt(Path folder, int failing) throws IOException {
        var disk = new WatchedDisk();
        var count = new AtomicInteger();
        boolean failed;
        try (var server =
                new StoredServer(Files.createDirectory(folder), ALWAYS, disk, new ManualTime())) {
            server.call("APPEND k a");
            disk.fail(unused -> count.incrementAndGet() == failing, IO_ERROR);
            server.call("BGREWRITEAOF");
            server.awaitInfo("aof_rewrite_in_progress", "0");
            failed = count.get() >= failing;
            disk.mend();
            server.time.advanceMillis(2000);
            Await.untilEquals(":2", () -> server.call("APPEND k b"));
            StoredServer.awaitRest(server.client);

            Path copy = folder.resolveSibling(failing + " copied");
            try (var other =
                    new StoredServer(
                            StoredServer.write(copy, StoredServer.filesIn(folder)), ALWAYS)) {
                assertThat(other.call("GET k")).as("operation %d", failing).isEqualTo("\"ab\"");
            }
            server.finish("BGREWRITEAOF");
        }
        assertThat(StoredServer.filesIn(folder).keySet()).as("operation %d", failing).hasSize(3);
        assertThat(disk.openFileCount()).isZero();
        return failed;
    }

    @Test
    void anAofThatCouldNotBeTurnedOnStaysScheduled() throws IOException {
        try (var server = new StoredServer(dir, "")) {
            server.disk.fill();
            server.call("SET k v");
            server.call("CONFIG SET appendonly yes");

            server.awaitInfo("aof_last_bgrewrite_status", "err");
            assertThat(server.client.info("aof_rewrite_scheduled")).isEqualTo("1");
            server.disk.mend();
        }
        assertAfterRestart(ALWAYS, "v");
    }

    @Test
    void aServerThatCannotSaveStopsOnlyIfItMust() throws IOException {
        try (var server = new StoredServer(dir, "--save 3600 1")) {
            server.disk.fill();

            assertThat(server.call("SHUTDOWN")).startsWith("-ERR Errors trying to SHUTDOWN");
            assertThat(server.call("SET k v")).isEqualTo("+OK");
            assertThat(server.thread.stop())
                    .get()
                    .extracting(Throwable::getMessage)
                    .isEqualTo(dir.resolve("temp-dump.rdb") + ": " + NO_SPACE);
            assertThat(StoredServer.filesIn(dir)).isEmpty();
            assertThat(server.disk.openFileCount()).isZero();
        }
    }

    private String aofRefusal(String reason) {
        return LOG_REFUSAL + dir.resolve("appendonlydir/appendonly.aof.1.incr.aof") + ": " + reason;
    }

    private static void assertRefusesOnlyWrites(StoredServer server, String refusal, String value) {
        assertThat(server.call("SET other v")).startsWith(refusal);
        assertThat(server.call("PING")).startsWith(refusal);
        assertThat(server.call("EVAL return(redis.call('DEL','k')) 0")).startsWith(refusal);
        assertThat(server.client.call("GET", "k").text()).isEqualTo(value);
    }

    private void assertAfterRestart(String options, String value) throws IOException {
        try (var server = new StoredServer(dir, options)) {
            assertThat(server.client.call("GET", "k").text()).isEqualTo(value);
            assertThat(server.log).noneMatch(line -> line.contains("torn"));
        }
    }
}
