package dev.aeloop.libraries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisNoScriptException;
import redis.clients.jedis.params.SetParams;
import redis.clients.jedis.params.XAutoClaimParams;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.StreamEntry;
import redis.clients.jedis.resps.Tuple;

@ParameterizedClass
@EnumSource(names = {"RESP2", "RESP3"})
class JedisTest {
    @AutoClose private final EmbeddedServer server = new EmbeddedServer();
    private final Jedis jedis;
    private final RedisProtocol protocol;

    JedisTest(RedisProtocol protocol) {
        this.protocol = protocol;
        jedis = server.adopt(connect(), Jedis::close);
    }

    private Jedis connect() {
        var config = EmbeddedServer.jedisConfig().protocol(protocol).clientName("me").database(2);
        return new Jedis(server.hostAndPort(), config.build());
    }

    @Test
    void handshakeSetsUpTheConnection() {
        String resp = protocol.name().replace("RESP", "resp=");
        assertThat(jedis.clientInfo()).contains("name=me", "db=2", "lib-name=jedis", resp);
    }

    @Test
    void readsEachKindOfReply() {
        assertThat(jedis.set("k", "naïve", SetParams.setParams().nx().ex(1000))).isEqualTo("OK");
        assertThat(jedis.mget("k", "none")).containsExactly("naïve", null);
        assertThat(jedis.ttl("k")).isBetween(900L, 1000L);
        assertThat(jedis.keys("*")).containsExactly("k");
        assertThat(jedis.incrByFloat("f", 1.5)).isEqualTo(1.5);
        assertThat(jedis.configGet("hz")).isEqualTo(Map.of("hz", "10"));
        jedis.zadd("z", Map.of("a", 0.25, "b", Double.POSITIVE_INFINITY));
        assertThat(jedis.zrangeWithScores("z", 0, -1))
                .containsExactly(new Tuple("a", 0.25), new Tuple("b", Double.POSITIVE_INFINITY));
        assertThatThrownBy(() -> jedis.incr("k"))
                .isInstanceOf(JedisDataException.class)
                .hasMessageContaining("not an integer");
    }

    @Test
    void pipelineIsAnsweredInOrder() {
        try (var pipeline = jedis.pipelined()) {
            Threads.repeat(1_000, () -> pipeline.incr("n"));
            assertThat(pipeline.syncAndReturnAll()).isEqualTo(Threads.countTo(1_000));
        }
    }

    @Test
    void watchedTransactionsLoseNoUpdate() {
        jedis.set("n", "0");
        List<Long> written =
                Threads.race(
                        4,
                        unused -> {
                            try (var own = connect()) {
                                return Threads.repeat(25, () -> incrementOptimistically(own));
                            }
                        });
        assertThat(written).containsExactlyInAnyOrderElementsOf(Threads.countTo(100));
    }

    private static long incrementOptimistically(Jedis jedis) {
        while (true) {
            jedis.watch("n");
            long next = Long.parseLong(jedis.get("n")) + 1;
            try (var transaction = jedis.multi()) {
                transaction.set("n", Long.toString(next));
                if (transaction.exec() != null) {
                    return next;
                }
            }
        }
    }

    @Test
    void groupHandsAnUnacknowledgedEntryToAnotherConsumer() {
        jedis.xgroupCreate("orders", "packers", StreamEntryID.XGROUP_LAST_ENTRY, true);
        var reading = Threads.start(this::readOrdersAsFirstConsumer);
        server.awaitBlockedClient();
        StreamEntryID id = jedis.xadd("orders", StreamEntryID.NEW_ENTRY, Map.of("item", "tea"));
        assertThat(reading.join())
                .extracting(StreamEntry::getFields)
                .containsExactly(Map.of("item", "tea"));
        assertThat(jedis.xpending("orders", "packers").getConsumerMessageCount())
                .isEqualTo(Map.of("first", 1L));

        var start = new StreamEntryID();
        var claimed =
                jedis.xautoclaim("orders", "packers", "second", 0, start, new XAutoClaimParams());
        assertThat(claimed.getValue()).extracting(StreamEntry::getID).containsExactly(id);
        assertThat(jedis.xack("orders", "packers", id)).isOne();
        assertThat(jedis.xinfoStream("orders").getLastGeneratedId()).isEqualTo(id);
        assertThat(jedis.xinfoGroups("orders"))
                .singleElement()
                .returns(2L, group -> group.getConsumers())
                .returns(0L, group -> group.getPending());
    }

    private List<StreamEntry> readOrdersAsFirstConsumer() {
        try (var own = connect()) {
            var waiting = new XReadGroupParams().block(Patience.MILLIS);
            var from = Map.of("orders", StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY);
            return own.xreadGroupAsMap("packers", "first", waiting, from).get("orders");
        }
    }

    @Test
    void runsScriptsAndFunctions() {
        String sha = jedis.scriptLoad("return {redis.call('INCRBY', KEYS[1], ARGV[1]), 'done'}");
        assertThat(jedis.evalsha(sha, 1, "n", "5")).isEqualTo(List.of(5L, "done"));
        jedis.scriptFlush();
        assertThatThrownBy(() -> jedis.evalsha(sha)).isInstanceOf(JedisNoScriptException.class);

        jedis.functionLoad(
                """
                #!lua name=numbers
                redis.register_function('twice', function(keys)
                  return 2 * redis.call('GET', keys[1])
                end)
                """);
        assertThat(jedis.fcall("twice", List.of("n"), List.of())).isEqualTo(10L);
        assertThat(jedis.functionList())
                .extracting(library -> library.getLibraryName())
                .containsExactly("numbers");
    }
}
