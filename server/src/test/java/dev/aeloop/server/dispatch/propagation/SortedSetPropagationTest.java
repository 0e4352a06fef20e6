package dev.aeloop.server.dispatch.propagation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SortedSetPropagationTest {
    private final RecordingSink sink = new RecordingSink();
    @AutoClose private LocalServer server;

    @BeforeEach
    void start() throws IOException {
        server = new LocalServer(new ManualTime());
        server.client.call("ZADD z 1 a 2 b 3 c 4 d 5 e".split(" "));
        server.client.call("GEOADD g 1 1 here".split(" "));
        server.inside(core -> core.propagator().attach(sink, PropagationTarget.AOF));
    }

    @Test
    void aPopIsRecordedWithTheKeyAndCountThatItTook() {
        send(
                "BZPOPMIN missing z 0",
                "BZPOPMAX z 0",
                "ZMPOP 2 missing z MIN",
                "BZMPOP 0 1 z MAX COUNT 9");
        assertRecorded("ZPOPMIN z", "ZPOPMAX z", "ZPOPMIN z 1", "ZPOPMAX z 2");
    }

    @Test
    void aWaitersPopFollowsTheCommandThatServedIt() {
        try (var first = server.connect();
                var second = server.connect()) {
            first.sendRaw("BZPOPMAX later 0\r\n");
            awaitBlocked(1);
            second.sendRaw("BZMPOP 0 1 later MIN COUNT 9\r\n");
            awaitBlocked(2);
            send("ZRANGESTORE later z 0 -1");
            first.read();
            second.read();
        }
        assertRecorded("ZRANGESTORE later z 0 -1", "ZPOPMAX later", "ZPOPMIN later 4");
    }

    @Test
    void aGeoSearchIsRecordedAsWhatItStored() {
        send(
                "SET out old",
                "GEOSEARCHSTORE out g FROMMEMBER here BYRADIUS 1 km STOREDIST",
                "GEORADIUSBYMEMBER missing here 1 km STORE out",
                "GEORADIUSBYMEMBER missing here 1 km STORE out");
        assertRecorded("SET out old", "MULTI", "DEL out", "ZADD out 0 here", "EXEC", "DEL out");
    }

    @Test
    void storingIsRecordedAsSentEvenIfItOnlyDeletes() {
        String[] requests = {
            "ZUNIONSTORE out 2 z g WEIGHTS 2 0",
            "ZINTERSTORE out 2 z out AGGREGATE MAX",
            "ZDIFFSTORE out 2 z z",
            "ZRANGESTORE out z (1 3 BYSCORE",
            "SORT z ALPHA DESC STORE out",
            "SORT missing STORE out"
        };
        send(requests);
        assertRecorded(requests);
    }

    @Test
    void whatChangesNothingIsNotRecorded() {
        send(
                "ZADD z 1 a",
                "ZADD missing XX 1 a",
                "ZADD z 6 f x g",
                "ZINCRBY z 0 a",
                "ZREM z missing",
                "ZREMRANGEBYSCORE z 9 3",
                "ZPOPMIN z 0",
                "ZMPOP 1 missing MIN",
                "ZINTERSTORE out 2 z missing",
                "GEOADD g 1 1 here",
                "GEORADIUS g 1 1 1 km",
                "SORT z ALPHA",
                "SORT z STORE out",
                "ZREM z a");
        assertRecorded("ZREM z a");
    }

    private void send(String... requests) {
        for (String request : requests) {
            server.client.call(request.split(" "));
        }
    }

    private void awaitBlocked(int clients) {
        Await.untilEquals(
                true,
                () ->
                        server.client
                                .call("INFO", "clients")
                                .text()
                                .contains("blocked_clients:" + clients));
    }

    private void assertRecorded(String... commands) {
        List<String> recorded = new ArrayList<>();
        server.inside(unused -> recorded.addAll(sink.commands()));
        assertThat(recorded).first().isEqualTo("SELECT 0");
        assertThat(recorded.subList(1, recorded.size())).containsExactly(commands);
    }
}
