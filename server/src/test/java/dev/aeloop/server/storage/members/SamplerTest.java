package dev.aeloop.server.storage.members;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.types.collections.Sampler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SamplerTest {
    private static final int SIZE = 100;

    private final Config config = new Config();
    private final Sampler sampler = new Sampler(new SplittableRandom(1), config);
    private final RespWriter reply = new RespWriter();

    @ParameterizedTest
    @ValueSource(ints = {1, 10, 60, SIZE, -1, -10, -300})
    void everyMemberHasTheSameChance(int count) {
        for (Members members : List.of(new PackedMap(), new MemberTable(new SipHash(1, 2)))) {
            IntStream.range(0, SIZE).forEach(i -> members.add(Bytes.of("m" + i)));
            Map<Integer, Integer> tally = new HashMap<>();
            for (int round = 0; round < 300 * SIZE / Math.abs(count); round++) {
                List<Integer> ids = new ArrayList<>();
                sampler.reply(reply, members, count, ids::add);
                assertEquals(Math.abs(count), count > 0 ? Set.copyOf(ids).size() : ids.size());
                ids.forEach(id -> tally.merge(id, 1, Integer::sum));
            }
            assertThat(tally.values()).hasSize(SIZE).allMatch(times -> Math.abs(times - 300) < 80);
        }
    }

    @Test
    void aCountThatCannotFitIsRefusedAtOnce() {
        assertThatThrownBy(() -> repeat("", Long.MAX_VALUE)).isInstanceOf(CommandException.class);
        assertEquals(0, reply.size());
    }

    @Test
    void aReplyThatIsBoundToOutgrowTheLimitOnStringsIsRefusedEarly() {
        assertThatThrownBy(() -> repeat("x".repeat(1000), 1_000_000))
                .hasMessage("ERR value is out of range, the reply would be too long");
        assertThat(reply.size()).isLessThan(50_000);
    }

    @Test
    void aReplyThatJustFitsIsGiven() {
        config.put(Settings.PROTO_MAX_BULK_LEN, 1L << 20);
        repeat("x".repeat(1015), 1024);
        assertEquals(1 << 20, reply.size());
    }

    private void repeat(String member, long times) {
        var members = new PackedMembers();
        members.add(Bytes.of(member));
        sampler.reply(reply, members, -times, id -> reply.bulk(members.member(id, new Bytes())));
    }
}
