package dev.aeloop.server.dispatch.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BufferLimitsTest {
    private static final int MB = 1 << 20;

    private final ManualTime time = new ManualTime();
    private LocalServer server;
    private RespClient admin;
    private RespClient subject;

    @BeforeEach
    void start() throws IOException {
        server = new LocalServer(time);
        admin = server.client;
        subject = named("subject");
        admin.call("SETRANGE", "big", String.valueOf(MB - 1), "x");
    }

    @AfterEach
    void stop() {
        subject.close();
        server.close();
    }

    @Test
    void aReplicasBuffersDoNotCountAsANormalClients() throws IOException {
        try (var primary = new LocalServer(TimeSource.SYSTEM);
                RespClient replica = primary.connect()) {
            long id = replica.call("CLIENT", "ID").integer();
            replica.sendRaw("*1\r\n$2000\r\n" + "x".repeat(1000));
            Await.untilEquals(
                    true, () -> Long.parseLong(primary.client.info("mem_clients_normal")) > 1000);

            primary.inside(core -> core.clients().withId(id).set(ClientFlag.REPLICA));

            assertThat(Long.parseLong(primary.client.info("mem_clients_normal"))).isLessThan(1000);
        }
    }

    @Test
    void aClientThatNeverReadsCanReachALimitThatIsSetAboveTheDefaultHold() {
        admin.ok("CONFIG", "SET", "maxmemory", "100mb");
        admin.ok("CONFIG", "SET", "client-output-buffer-limit", "normal 40mb 0 0");
        subject.sendRaw("GET big\n".repeat(100));

        Await.untilEquals(false, () -> isConnected("subject"));
        assertThat(server.log).anyMatch(line -> line.contains("client-output-buffer-limit"));
    }

    @Test
    void theHardLimitClosesAClientOnceItsTransactionHasRun() {
        admin.ok("CONFIG", "SET", "client-output-buffer-limit", "normal 100kb 0 0");
        subject.sendRaw("MULTI\nGET big\nSET inside 1\n");
        subject.read(3);
        subject.sendRaw("EXEC\nSET after 1\n");

        assertThat(subject.read()).isEqualTo(Reply.CLOSED);
        assertThat(admin.call("MGET", "inside", "after").toString()).isEqualTo("[\"1\" $-1]");
    }

    @Test
    void theSoftLimitClosesASubscriberOnlyAfterItsTime() {
        admin.ok("CONFIG", "SET", "client-output-buffer-limit", "pubsub 0 1mb 60");
        subject.call("SUBSCRIBE", "news");
        admin.call(
                "EVAL",
                "for i = 1, 24 do redis.call('publish', 'news', redis.call('get', 'big')) end",
                "0");

        time.advanceMillis(59_000);
        assertThat(admin.call("PUBLISH", "news", "more").integer()).isOne();
        assertThat(isConnected("subject")).isTrue();
        time.advanceMillis(2000);
        Await.untilEquals(false, () -> isConnected("subject"));
    }

    @Test
    void anEndlessReplyIsRefused() {
        subject.call("HSET", "h", "f", "v");
        assertThat(subject.call("HRANDFIELD", "h", "-999999999").text())
                .endsWith("would be too long");
    }

    @Test
    void aTransactionCountsTowardsTheQueryBufferLimit() {
        admin.ok("CONFIG", "SET", "client-query-buffer-limit", "1mb");
        String value = "v".repeat(600_000);
        for (String end : List.of("EXEC", "DISCARD")) {
            subject.ok("MULTI");
            assertThat(subject.call("SET", "k", value).text()).isEqualTo("QUEUED");
            assertThat(subject.call(end).toString()).contains("OK");
        }
        subject.ok("MULTI");
        subject.call("SET", "k", value);
        assertThat(subject.call("SET", "k", "v".repeat(440_000)).text()).isEqualTo("QUEUED");

        Reply last =
                Await.poll(() -> subject.call("SET", "k", "v".repeat(1000)), Reply.CLOSED::equals);
        assertThat(last).isEqualTo(Reply.CLOSED);
    }

    @Test
    void maxmemoryClientsClosesTheLargestThatMayBeEvicted() {
        try (var small = named("small");
                var spared = named("spared")) {
            spared.ok("CLIENT", "NO-EVICT", "ON");
            spared.ok("WATCH", "w".repeat(3 * MB));
            small.call("SUBSCRIBE", "s".repeat(MB / 2));
            subject.ok("WATCH", "w".repeat(MB));

            admin.ok("CONFIG", "SET", "maxmemory", "100mb", "maxmemory-clients", "1%");

            assertThat(subject.read()).isEqualTo(Reply.CLOSED);
            assertThat(isConnected("small") && isConnected("spared")).isTrue();
            assertThat(admin.info("evicted_clients")).isEqualTo("1");
        }
    }

    @Test
    void maxmemoryClientsCountsOnlyWhatIsStillHeld() {
        admin.ok("CONFIG", "SET", "maxmemory-clients", "1500kb");
        for (int i = 0; i < 3; i++) {
            assertThat(admin.call("GET", "big").text().length()).isEqualTo(MB);
            assertThat(subject.call("GET", "big").text().length()).isEqualTo(MB);
            subject.ok("WATCH", "w".repeat(MB / 2));
            subject.ok("UNWATCH");
        }
        assertThat(subject.call("MGET", "big", "big")).isEqualTo(Reply.CLOSED);
    }

    private RespClient named(String name) {
        RespClient client = server.connect();
        client.ok("CLIENT", "SETNAME", name);
        return client;
    }

    private boolean isConnected(String name) {
        return admin.call("CLIENT", "LIST").text().contains("name=" + name);
    }
}
