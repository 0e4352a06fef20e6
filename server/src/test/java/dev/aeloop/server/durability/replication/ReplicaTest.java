package dev.aeloop.server.durability.replication;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Server;
import dev.aeloop.server.base.config.CommandLine;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import dev.aeloop.server.wire.commands.Grammar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How a replica meets the server's other features. */
class ReplicaTest extends ReplicationFixture {
    private static final String READ_ONLY = "READONLY You can't write against a read only replica.";

    private OurNode primary;
    private OurNode replica;

    @BeforeEach
    void startPair() throws IOException {
        primary = ours();
        replica = ours();
        replica.follow(primary);
    }

    @Test
    void eachEndSaysWhatItIs() {
        assertThat(primary.call("WAIT 1 0")).isEqualTo(":1");
        assertThat(replica.call("ROLE"))
                .startsWith("[\"slave\" \"127.0.0.1\" :" + primary.port() + " \"connected\" :");
        assertThat(primary.call("ROLE"))
                .startsWith("[\"master\" :")
                .contains("[[\"127.0.0.1\" \"" + replica.port() + "\" ");
        assertThat(replica.client.call("HELLO").fields().get("role").text()).isEqualTo("replica");
        assertThat(primary.client.call("HELLO").fields().get("role").text()).isEqualTo("master");
        assertThat(replica.call("CLIENT LIST TYPE master")).contains("flags=M");
        assertThat(primary.call("CLIENT LIST TYPE replica")).contains("flags=S");
    }

    @Test
    void resetClosesAReplicasLink() {
        RespClient link = connect(primary);
        link.send("PSYNC", "?", "-1");
        Await.untilEquals("2", () -> primary.client.info("connected_slaves"));

        link.send("RESET");

        primary.awaitInfo("connected_slaves", "1");
        assertThat(primary.client.info("errorstat_ERR")).isEqualTo("count=1");
        assertThat(primary.log()).contains("Replica generated a reply to command 'reset'");
    }

    @Test
    void itRefusesWritesFromClientsAndScripts() {
        assertThat(replica.call("SET k v")).isEqualTo("-" + READ_ONLY);
        assertThat(replica.client.call("EVAL", "redis.call('SET', 'k', 'v')", "0").toString())
                .contains(READ_ONLY);
        assertThat(replica.client.call("EVAL", "#!lua\nreturn 1", "0").toString())
                .contains(READ_ONLY);
        assertThat(replica.client.call("EVAL", "return redis.call('DBSIZE')", "0").integer())
                .isZero();
        assertThat(replica.call("FUNCTION FLUSH")).isEqualTo("-" + READ_ONLY);
        replica.ok("CONFIG SET replica-read-only no");
        replica.ok("SET k v");
    }

    @Test
    void itCanRefuseStaleReads() throws IOException {
        LinkProxy cable = cableTo(primary);
        cable.unplug();
        replica.pointAt(cable.port());
        assertThat(replica.call("GET k")).isEqualTo("$-1");
        replica.ok("CONFIG SET replica-serve-stale-data no");
        assertThat(replica.call("GET k")).startsWith("-MASTERDOWN");
        assertThat(connect(replica).call("PSYNC", "?", "-1").toString()).startsWith("-");
        cable.plugIn();
        replica.await("$-1", () -> replica.call("GET k"));
    }

    @Test
    void itHidesExpiredKeysAndNoReaderRemovesThem() throws IOException {
        var grammar = new Grammar("grammar", new Random(1));
        repeat(primary, 10, i -> "SET k" + i + " 1 EX 600");
        replica.catchUpWith(primary);
        replica.ok("WATCH k0");
        replica.advanceDate(Duration.ofHours(1));
        replica.ok("MULTI");
        assertThat(replica.call("EXEC")).as("a watched key has expired").isEqualTo("*-1");
        replica.ok("WATCH k1");
        replica.ok("MULTI");
        assertThat(replica.call("EXEC")).as("it had expired before").isEqualTo("[]");

        assertThat(
                        Stream.of("GET k0", "EXISTS k0", "TTL k0", "TYPE k0", "KEYS *", "SCAN 0")
                                .map(replica::call))
                .containsExactly("$-1", ":0", ":-2", "+none", "[]", "[\"0\" []]");
        RespClient reader = connect(replica);
        for (int batch = 0; batch < 10; batch++) {
            reader.sendRaw(
                    Stream.generate(() -> RespClient.encode(grammar.next().words()))
                            .limit(500)
                            .collect(Collectors.joining()));
            reader.read(500);
            reader.ok("SELECT", "0");
        }
        assertThat(replica.call("DBSIZE")).isEqualTo(":10");

        primary.call("INCR k0");
        primary.call("PERSIST k0");
        replica.catchUpWith(primary);
        assertThat(replica.call("GET k0")).as("the primary's clock decides").isEqualTo("\"2\"");
        primary.advanceDate(Duration.ofHours(1));
        replica.await(":1", () -> replica.call("DBSIZE"));
        assertThat(replica.number("expired_keys")).isZero();
    }

    @Test
    void itExpiresKeysOncePromoted() {
        primary.ok("SET k v EX 600");
        replica.catchUpWith(primary);
        replica.advanceDate(Duration.ofHours(1));
        replica.ok("REPLICAOF NO ONE");
        replica.await(":0", () -> replica.call("DBSIZE"));
    }

    @Test
    void itEvictsOnlyWhatThePrimaryDoes() {
        replica.ok("CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru");
        primary.ok(
                "CONFIG SET repl-backlog-size 16kb maxmemory 200kb maxmemory-policy allkeys-random");
        repeat(primary, 300, i -> "SET key" + i + " " + "x".repeat(1000));
        primary.ok("CONFIG SET maxmemory 0"); // Reading every database takes memory too.
        assertLevel(replica, primary);
        assertThat(primary.number("evicted_keys")).isPositive();
        assertThat(replica.number("evicted_keys")).isZero();
    }

    @Test
    void itCanBeToldToEvictByItsOwnLimit() {
        replica.ok(
                "CONFIG SET repl-backlog-size 16kb maxmemory 200kb maxmemory-policy allkeys-random");
        replica.ok("CONFIG SET replica-ignore-maxmemory no");
        repeat(primary, 600, i -> "SET key" + i + " " + "x".repeat(1000));
        replica.catchUpWith(primary);
        assertThat(replica.client.call("DBSIZE").integer()).isBetween(1L, 220L);
        assertThat(replica.number("evicted_keys")).isGreaterThanOrEqualTo(380);
        assertThat(primary.call("DBSIZE")).isEqualTo(":600");
    }

    @Test
    void keysFromASnapshotStartWithTheUsualFrequency() throws IOException {
        primary.ok("SET k v");
        Node counting = ours("--maxmemory-policy allkeys-lfu --lfu-decay-time 0");
        counting.follow(primary);
        assertThat(counting.call("OBJECT FREQ k")).isEqualTo(":5");
    }

    @Test
    void blockedClientsAreServedOnBothEnds() {
        RespClient popper = connect(primary);
        RespClient reader = connect(replica);
        popper.send("BLMOVE", "from", "to", "LEFT", "LEFT", "0");
        reader.send("XREAD", "BLOCK", "0", "STREAMS", "log", "0");
        primary.awaitInfo("blocked_clients", "1");
        replica.awaitInfo("blocked_clients", "1");
        primary.call("RPUSH from a b");
        primary.call("XADD log 1-1 f v");
        assertThat(popper.read().text()).isEqualTo("a");
        assertThat(reader.read().toString()).contains("1-1");
        assertLevel(replica, primary);
    }

    @Test
    void demotionEndsTheWaitsOfBlockedClients() {
        RespClient popper = connect(primary);
        popper.send("BLPOP", "list", "0");
        primary.awaitInfo("blocked_clients", "1");
        replica.ok("REPLICAOF NO ONE");
        primary.pointAt(replica.port());
        assertThat(popper.read().toString()).startsWith("-UNBLOCKED");
        assertThat(popper.read()).isEqualTo(Reply.CLOSED);
    }

    @Test
    void messagesAndInvalidationsReachItsClients() throws IOException {
        RespClient client = connect(replica);
        client.call("HELLO", "3");
        client.ok("CLIENT", "TRACKING", "ON");
        client.call("GET", "k");
        client.call("SUBSCRIBE", "news");
        primary.ok("SET k v");
        primary.call("PUBLISH news hello");
        assertThat(client.read(2))
                .containsExactly(
                        "push[\"invalidate\" [\"k\"]]", "push[\"message\" \"news\" \"hello\"]");
        replica.follow(ours());
        assertThat(client.read().toString())
                .as("a full sync")
                .isEqualTo("push[\"invalidate\" null]");
    }

    @Test
    void aPauseStopsItsStreamButNotItsAcknowledgements() {
        replica.ok("CLIENT PAUSE 60000 WRITE");
        primary.ok("SET k v");
        assertThat(primary.call("WAIT 1 30")).isEqualTo(":0");
        assertThat(replica.call("GET k")).isEqualTo("$-1");

        primary.client.sendRaw("WAIT 1 0\r\n");
        RespClient admin = connect(primary);
        Await.untilEquals("1", () -> admin.info("blocked_clients"));
        admin.ok("CLIENT", "PAUSE", "60000", "ALL");
        replica.ok("CLIENT UNPAUSE");
        assertThat(primary.client.read().integer()).isOne();
    }

    @Test
    void itsAofHoldsASyncAndWhatFollows() throws IOException {
        Node logging = ours("--appendonly yes --appendfsync always");
        logging.ok("SET stale 1");
        primary.ok("SET synced 1");
        logging.follow(primary);
        primary.ok("SET streamed 1");
        assertThat(primary.call("WAITAOF 0 1 0")).isEqualTo("[:0 :1]");
        assertThat(primary.call("WAITAOF 0 2 20")).as("the other has no AOF").isEqualTo("[:0 :1]");
        logging.close();
        assertThat(ours(logging.dir, "--appendonly yes").contents()).isEqualTo(primary.contents());
    }

    @Test
    void rewritingKeepsTheRole() throws IOException {
        Path file = Files.writeString(root.resolve("server.conf"), "bind 127.0.0.1\nport 0\n");
        Node node = adopt(OurNode.start(root, List.of(file.toString())));
        node.follow(primary);
        node.ok("CONFIG REWRITE");
        assertThat(Files.readAllLines(file)).contains("replicaof 127.0.0.1 " + primary.port());
        node.ok("REPLICAOF NO ONE");
        node.ok("CONFIG REWRITE");
        assertThat(Files.readAllLines(file)).containsOnlyOnce("replicaof no one");
        assertThat(CommandLine.parse(List.of(file.toString())).get(Settings.REPLICAOF)).isEmpty();
    }

    @Test
    void resettingAnEmbeddedServerUndoesReplicaof() throws IOException {
        try (var server = Server.start()) {
            server.call("REPLICAOF", Loopback.HOST, "" + primary.port());
            server.reset();
            try (var client = RespClient.connect(server.port())) {
                client.ok("SET", "k", "v");
            }
        }
    }
}
