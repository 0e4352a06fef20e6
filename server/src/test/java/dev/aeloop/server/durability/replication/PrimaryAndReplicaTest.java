package dev.aeloop.server.durability.replication;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What two servers do together, whichever of them is Redis. */
class PrimaryAndReplicaTest extends ReplicationFixture {
    private static final Path CERTIFICATES = Path.of("src/test/resources/tls").toAbsolutePath();

    @ParameterizedTest
    @CsvSource({"OURS, OURS", "REDIS, OURS", "OURS, REDIS"})
    void failoverLosesNoAcknowledgedWrite(Kind first, Kind second) throws IOException {
        Node heir = start(second, "");
        Node old = start(first, "");
        heir.follow(old);
        assertThat(old.call("WAIT 1 0")).isEqualTo(":1");
        RespClient writer = connect(old);
        writer.sendRaw("INCR n\r\n".repeat(500) + "FAILOVER\r\n" + "INCR n\r\n".repeat(500));
        heir.awaitInfo("role", "master");
        List<String> replies = writer.read(1001);
        assertThat(replies.subList(499, 501)).containsExactly(":500", "+OK");
        assertThat(replies.subList(501, 1001)).allMatch(reply -> reply.startsWith("-READONLY"));
        assertThat(heir.call("INCR n")).isEqualTo(":501");
        assertLevel(old, heir);
        assertSyncs(heir, 0, 1);
    }

    @ParameterizedTest
    @CsvSource({"REDIS, OURS", "OURS, REDIS"})
    void waitaofHearsOfAReplicasAof(Kind first, Kind second) throws IOException {
        String options = "--appendonly yes --appendfsync always";
        Node primary = start(first, options);
        Node replica = start(second, options);
        replica.follow(primary);
        replica.await(
                "0 0",
                () ->
                        replica.info("aof_rewrite_scheduled")
                                + " "
                                + replica.info("aof_rewrite_in_progress"));
        primary.ok("SET k v");
        assertThat(primary.call("WAITAOF 1 1 0")).isEqualTo("[:1 :1]");
    }

    @ParameterizedTest
    @CsvSource({"REDIS, OURS", "OURS, REDIS"})
    void aReplicaLogsInAsAUserWithFewRights(Kind first, Kind second) throws IOException {
        String password = "s\u00ff\u0080cret";
        Node primary = start(first, "");
        Node replica = start(second, "");
        primary.ok("SET k v");
        primary.ok("ACL SETUSER copier on >" + password + " +psync +replconf +ping");
        primary.ok("CONFIG SET requirepass other");
        replica.ok("CONFIG SET masteruser copier masterauth " + password);
        replica.follow(primary);
        assertThat(replica.call("GET k")).isEqualTo("\"v\"");
    }

    @Test
    void redisPassesOnARoughTrimWithItsLimit() throws IOException {
        Node primary = start(Kind.REDIS, "--stream-node-max-entries 2");
        Node replica = ours();
        replica.follow(primary);
        repeat(primary, 20, unused -> "XADD log * f v");
        assertThat(primary.call("XTRIM log MAXLEN ~ 0 LIMIT 5")).isEqualTo(":4");
        primary.call("XADD log MAXLEN ~ 0 LIMIT 3 * f v");
        assertLevel(replica, primary);
    }

    @Test
    void aMissingOrWrongPasswordIsLoggedButNotShown() throws IOException {
        Node primary = ours();
        Node replica = ours();
        primary.ok("CONFIG SET requirepass right");
        replica.ok("SET old data");
        replica.pointAt(primary.port());
        replica.awaitLog("NOAUTH");
        replica.ok("CONFIG SET masterauth mistaken");
        replica.awaitLog("WRONGPASS");
        assertThat(replica.call("GET old")).isEqualTo("\"data\"");
        replica.ok("CONFIG SET masterauth right");
        replica.catchUpWith(primary);
        assertThat(replica.log()).doesNotContain("mistaken", "right");
    }

    @ParameterizedTest
    @CsvSource({"REDIS, OURS", "OURS, REDIS"})
    void theLinkCanBeEncrypted(Kind first, Kind second) throws IOException {
        Node primary = start(first, "");
        Node replica = start(second, "");
        int primaryPort = openTlsPort(primary);
        int replicaPort = openTlsPort(replica);
        repeat(primary, 2000, i -> "SET key" + i + " " + i);
        replica.pointAt(primaryPort);
        replica.catchUpWith(primary);
        primary.ok("SET streamed 1");
        replica.catchUpWith(primary);
        assertThat(replica.call("DBSIZE")).isEqualTo(":2001");
        assertThat(primary.info("slave0")).contains("port=" + replicaPort + ",");
    }

    private static int openTlsPort(Node node) throws IOException {
        node.client.ok(
                "CONFIG", "SET",
                "tls-cert-file", CERTIFICATES.resolve("chain.crt").toString(),
                "tls-key-file", CERTIFICATES.resolve("server.key").toString(),
                "tls-client-cert-file", CERTIFICATES.resolve("client.crt").toString(),
                "tls-client-key-file", CERTIFICATES.resolve("client.key").toString(),
                "tls-ca-cert-file", CERTIFICATES.resolve("ca.crt").toString(),
                "tls-replication", "yes");
        int port = Loopback.freePort();
        node.ok("CONFIG SET tls-port " + port);
        return port;
    }
}
