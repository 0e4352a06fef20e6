package dev.aeloop.server.durability.replication;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.testing.Contents;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RealRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a replica may go on from the backlog, and when it needs a snapshot. */
class ResyncTest extends ReplicationFixture {
    @Test
    void aCutAtAnyByteOfATransactionLosesAndRepeatsNothing() throws IOException {
        Node primary = ours();
        LinkProxy cable = cableTo(primary);
        Node replica = ours();
        replica.pointAt(cable.port());
        replica.catchUpWith(primary);
        primary.ok("SELECT 3");
        String script = "redis.call('INCR', 'a') redis.call('SELECT', 4) redis.call('INCR', 'b')";
        int cuts = 100;
        for (int bytes = 0; bytes < cuts; bytes++) {
            cable.cutAfter(bytes);
            primary.client.call("EVAL", script, "0");
            replica.catchUpWith(primary);
        }
        assertLevel(replica, primary);
        assertSyncs(primary, 1, cuts);
    }

    @Test
    void aReplicaThatMissedMoreThanTheBacklogSyncsInFull() throws IOException {
        Node primary = ours("--repl-backlog-size 16kb");
        LinkProxy cable = cableTo(primary);
        Node replica = ours();
        replica.pointAt(cable.port());
        replica.catchUpWith(primary);
        cable.unplug();
        primary.awaitInfo("connected_slaves", "0");
        repeat(primary, 2000, i -> "SET key" + i + " value");
        cable.plugIn();
        assertLevel(replica, primary);
        assertSyncs(primary, 2, 0);
    }

    @ParameterizedTest
    @CsvSource({"OURS, OURS", "REDIS, OURS", "OURS, REDIS"})
    void afterAPromotionTheOthersGoOn(Kind promoted, Kind others) throws IOException {
        Node heir = start(promoted, "");
        Node old = start(others, "");
        Node sibling = start(others, "");
        heir.follow(old);
        sibling.follow(old);
        old.ok("SELECT 2");
        old.call("RPUSH list before");
        heir.catchUpWith(old);
        sibling.catchUpWith(old);

        heir.ok("REPLICAOF NO ONE");
        heir.call("RPUSH list after");
        sibling.follow(heir);
        old.follow(heir);
        assertLevel(sibling, heir);
        assertLevel(old, heir);
        assertSyncs(heir, 0, 2);
    }

    @Test
    void aChangedIdAllowsOnlyAFullSync() throws IOException {
        Node primary = ours("--enable-debug-command yes");
        Node replica = ours();
        replica.follow(primary);
        primary.ok("DEBUG CHANGE-REPL-ID");
        primary.call("CLIENT KILL TYPE replica");
        replica.catchUpWith(primary);
        assertSyncs(primary, 2, 0);
    }

    @Test
    void anOldPrimaryThatWentOnWritingSyncsInFull() throws IOException {
        Node heir = ours();
        Node old = ours();
        heir.follow(old);
        heir.ok("REPLICAOF NO ONE");
        old.ok("SET lost 1");
        heir.ok("SET kept 1");
        old.follow(heir);
        assertThat(old.call("MGET lost kept")).isEqualTo("[$-1 \"1\"]");
        assertSyncs(heir, 1, 0);
    }

    @Test
    void aChainKeepsItsDatabaseAndFollowsANewOrigin() throws IOException {
        Node other = ours();
        Node top = ours();
        Node middle = ours();
        Node bottom = ours();
        middle.follow(top);
        top.ok("SELECT 5");
        top.ok("SET early 1");
        middle.catchUpWith(top);
        bottom.follow(middle);
        top.ok("SET late 1");
        assertLevel(bottom, top);

        other.ok("SET elsewhere 1");
        middle.follow(other);
        assertLevel(bottom, other);
    }

    @ParameterizedTest
    @EnumSource
    void aRestartedReplicaGoesOnFromItsSnapshot(Kind kind) throws IOException {
        Node primary = start(kind, "");
        Node replica = ours();
        replica.follow(primary);
        primary.ok("SELECT 7");
        primary.ok("SET lasting 1 PX 600000");
        replica.catchUpWith(primary);
        replica.ok("SAVE");
        replica.close();
        primary.call("INCR lasting");

        assertLevel(
                ours(replica.dir, "--replicaof " + Loopback.HOST + " " + primary.port()), primary);
        assertSyncs(primary, 1, 1);
    }

    @Test
    void aRestartedPrimaryKeepsItsReplicasAndTellsThemWhatHasExpired() throws IOException {
        OurNode primary = ours();
        Node replica = ours();
        replica.follow(primary);
        primary.ok("SET lasting 1");
        // Neither can remove the key before the snapshot has it.
        primary.client.sendRaw("MULTI\r\nSET brief 1 PX 1\r\nCLIENT PAUSE 60000 WRITE\r\nEXEC\r\n");
        primary.client.read(4);
        replica.catchUpWith(primary);
        replica.await("$-1", () -> replica.call("GET brief"));
        primary.ok("SAVE");
        assertThat(replica.call("DBSIZE")).isEqualTo(":2");

        Node again = ours(copyOfSnapshot(primary), "");
        assertThat(again.call("DBSIZE")).isEqualTo(":1");
        assertThat(again.number("rdb_last_load_keys_expired")).isOne();
        replica.follow(again);
        assertLevel(replica, again);
        assertSyncs(again, 0, 1);
    }

    @Test
    void anOlderSnapshotGoesOnAsAReplicaButNotAsAPrimary() throws IOException {
        Node primary = ours();
        Node replica = ours();
        replica.follow(primary);
        primary.ok("SELECT 9");
        primary.call("INCR n");
        primary.ok("SAVE");
        primary.call("INCR n");
        replica.catchUpWith(primary);

        String following = "--replicaof " + Loopback.HOST + " " + replica.port();
        assertLevel(ours(copyOfSnapshot(primary), following), primary);
        assertSyncs(replica, 0, 1);

        Node restored = ours(copyOfSnapshot(primary), "");
        repeat(restored, 5, unused -> "INCR m");
        replica.follow(restored);
        assertLevel(replica, restored);
        assertSyncs(restored, 1, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--repl-diskless-sync yes", "--repl-diskless-sync no --io-threads 2"})
    void aSnapshotLargerThanEveryBufferMeetsWrites(String options) throws IOException {
        Node primary = ours("--rdbcompression no " + options);
        Node replica = ours();
        repeat(primary, 3000, i -> "SETRANGE key" + i + " 4000 x");
        replica.pointAt(primary.port());
        replica.await(
                "up",
                () -> {
                    repeat(primary, 100, i -> "APPEND key" + i * 30 + " y");
                    return replica.info("master_link_status");
                });
        replica.catchUpWith(primary);
        String lengths =
                "local n = 0 for i = 0, 2999 do n = n + redis.call('STRLEN', 'key' .. i) end return n";
        assertThat(replica.client.call("EVAL", lengths, "0").integer())
                .isEqualTo(primary.client.call("EVAL", lengths, "0").integer());
        assertSyncs(primary, 1, 0);
        assertThat(primary.dir).isEmptyDirectory();
        assertThat(replica.client.call("MEMORY", "STATS").fields().get("slabs.allocated").integer())
                .as("the loaded keys count against max-native-memory")
                .isGreaterThan(12_000_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void redisCliTakesABackup(String diskless) throws IOException {
        String cli = RealRedis.program("redis-cli");
        Node primary = ours("--repl-diskless-sync " + diskless);
        new RandomLoad(new Random(1), primary, ours()).send(1000);
        // No key may expire between the backup and the comparison.
        primary.call("BLPOP none 0.03");
        Path folder = newFolder();
        String file = folder.resolve("dump.rdb").toString();
        try (var backup =
                Program.start(
                        new ProcessBuilder(
                                cli,
                                "-h",
                                Loopback.HOST,
                                "-p",
                                "" + primary.port(),
                                "--rdb",
                                file))) {
            assertThat(backup.awaitExit()).as(backup::output).isZero();
        }
        Node redis = adopt(new RedisNode(RealRedis.start("--dir", folder.toString()), folder));
        assertThat(Contents.of(redis.client)).isNotEmpty().isEqualTo(Contents.of(primary.client));
    }

    private Path copyOfSnapshot(Node node) throws IOException {
        Path folder = newFolder();
        Files.copy(node.dir.resolve("dump.rdb"), folder.resolve("dump.rdb"));
        return folder;
    }
}
