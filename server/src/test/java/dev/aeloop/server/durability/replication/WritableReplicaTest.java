package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.testing.Loopback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A writable replica removes the keys that its own clients gave a TTL, and no others. */
class WritableReplicaTest extends ReplicationFixture {
    private OurNode primary;
    private OurNode replica;

    @BeforeEach
    void startPair() throws IOException {
        primary = ours();
        replica = ours("--replica-read-only no");
        replica.follow(primary);
    }

    @Test
    void itRemovesThemHoweverTheyGotTheirExpireTimes() {
        primary.ok("SET theirs 1 EX 600");
        primary.ok("SET shortened 1");
        replica.catchUpWith(primary);
        Stream.of(
                        "SET set 1 EX 600",
                        "APPEND set 2",
                        "EXPIRE shortened 600",
                        "SADD collection a",
                        "EXPIRE collection 600",
                        "COPY collection copied",
                        "COPY theirs copiedFromTheirs",
                        "SET first 1 EX 600",
                        "RENAME first renamed",
                        "SET moved 1 EX 600",
                        "MOVE moved 1",
                        "SWAPDB 1 2")
                .forEach(line -> assertThat(replica.call(line)).doesNotStartWith("-"));

        replica.advanceDate(Duration.ofHours(1));

        replica.awaitInfo("expired_keys", "7");
        assertThat(replica.call("DBSIZE")).isEqualTo(":1");
        assertThat(replica.info("db2")).isNull();
    }

    @Test
    void aLaterChangeOfTheExpireTimeCounts() {
        Stream.of("persisted", "extended", "replaced", "due")
                .forEach(key -> replica.ok("SET " + key + " 1 EX 600"));
        replica.call("PERSIST persisted");
        replica.call("EXPIRE extended 7200");
        primary.ok("SET replaced 2 EX 300");
        replica.catchUpWith(primary);

        replica.advanceDate(Duration.ofHours(1));
        replica.await(":3", () -> replica.call("DBSIZE"));
        replica.advanceDate(Duration.ofHours(2));
        replica.await(":2", () -> replica.call("DBSIZE"));

        primary.call("PERSIST replaced");
        replica.catchUpWith(primary);
        assertThat(replica.call("MGET persisted replaced")).isEqualTo("[\"1\" \"2\"]");
    }

    @Test
    void aRestartKeepsItsWritesAndStillRemovesOnlyThem() throws IOException {
        primary.ok("SET theirs 1 EX 600");
        replica.catchUpWith(primary);
        replica.ok("SET kept 1");
        replica.client.ok("SET", "", "1", "EX", "600");
        replica.client.ok("SET", "3:\u00ff\r\n", "1", "EX", "600");
        replica.ok("SELECT 5");
        // Enough for several aux fields.
        repeat(replica, 200, i -> "SET " + "k".repeat(1000) + i + " 1 EX 600");
        replica.ok("SAVE");
        replica.close();

        OurNode restarted =
                ours(replica.dir, "--replicaof " + Loopback.HOST + " " + primary.port());
        restarted.catchUpWith(primary);
        assertSyncs(primary, 1, 1);
        assertThat(restarted.call("DBSIZE")).isEqualTo(":4");
        restarted.advanceDate(Duration.ofHours(1));
        restarted.awaitInfo("expired_keys", "202");
        assertThat(restarted.call("DBSIZE")).isEqualTo(":2");
        assertThat(restarted.call("GET kept")).isEqualTo("\"1\"");
    }

    @Test
    void soDoesDebugReload() throws IOException {
        OurNode reloaded = ours("--replica-read-only no --enable-debug-command yes");
        reloaded.follow(primary);
        reloaded.ok("SET local 1 EX 600");
        reloaded.ok("DEBUG RELOAD");
        reloaded.advanceDate(Duration.ofHours(1));
        reloaded.awaitInfo("expired_keys", "1");
    }

    @Test
    void aDamagedListOfThemStopsStartUp() throws IOException {
        replica.ok("SET local 1 EX 600");
        replica.ok("SAVE");
        replica.close();
        Path file = replica.dir.resolve("dump.rdb");
        Files.writeString(
                file, Files.readString(file, ISO_8859_1).replace("5:local", "6:local"), ISO_8859_1);

        String options = "--rdbchecksum no --replicaof " + Loopback.HOST + " " + primary.port();
        assertThatThrownBy(() -> ours(replica.dir, options))
                .hasMessageContaining("the aux field aeloop-local-expires-0-0 is invalid");
    }
}
