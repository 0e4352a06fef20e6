package dev.aeloop.server.features.acl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Server;
import dev.aeloop.server.testing.RealRedis;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Gives a user random rules here and in Redis, and compares what it may then do. */
class RandomRulesTest {
    private static final List<String> RULES =
            List.of(
                    """
                    +@all -@all +@all +@read -@read +@write -@write +@slow -@slow -@fast +@admin -@dangerous
                    +@connection -@connection +@pubsub +@string -@keyspace +get -get +set -set +config -config
                    +config|get -config|set +client|id -client +command -command|info +select -select
                    +select|1 +get|a +sort ~a ~b* %R~a %W~a %R~c %W~* allkeys resetkeys &a &b* allchannels
                    resetchannels clearselectors (+@read,~c) (+@all,%W~a,&c) (+@all,~a,~c)\
                    """
                            .split("\\s+"));
    private static final List<String> REQUESTS =
            List.of(
                    """
                    GET,a GET,c SET,a,1 SET,c,1,GET MGET,a,b,c COPY,a,c EXISTS,c DEL,a SELECT,0 SELECT,1
                    CONFIG,GET,x CONFIG,SET,x,y CONFIG,HELP CLIENT,ID CLIENT,LIST COMMAND COMMAND,INFO AUTH,x
                    PUBLISH,b1,x SPUBLISH,c,x SUBSCRIBE,a,c PSUBSCRIBE,b* PSUBSCRIBE,b1 UNSUBSCRIBE,c
                    SORT,a,STORE,c ZUNIONSTORE,c,2,a,b EVAL,x,1,a BLMOVE,a,c,LEFT,LEFT,0 PFCOUNT,c
                    XREAD,STREAMS,a,c,0,0 BITFIELD,c,GET,u8,0 OBJECT,ENCODING,c WATCH,c\
                    """
                            .split("\\s+"));

    @Test
    void bothServersAllowTheSame() throws IOException {
        var random = new Random(1);
        try (var redis = RealRedis.start();
                var theirs = RespClient.connect(redis.port());
                var server = Server.start();
                var ours = RespClient.connect(server.port())) {
            for (int step = 0; step < 500; step++) {
                String rule = RULES.get(random.nextInt(RULES.size())).replace(',', ' ');
                var batch = new StringBuilder(RespClient.encode("ACL", "SETUSER", "u", rule));
                batch.append(RespClient.encode("ACL", "GETUSER", "u"));
                for (String request : REQUESTS) {
                    batch.append(RespClient.encode(("ACL,DRYRUN,u," + request).split(",")));
                }
                ours.sendRaw(batch.toString());
                theirs.sendRaw(batch.toString());
                assertThat(ours.read(REQUESTS.size() + 2))
                        .as("step %d, %s", step, rule)
                        .isEqualTo(theirs.read(REQUESTS.size() + 2));
            }
        }
    }
}
