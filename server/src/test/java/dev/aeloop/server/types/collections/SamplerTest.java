package dev.aeloop.server.types.collections;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.KeyspaceMemory;
import dev.aeloop.server.storage.members.Encoding;
import dev.aeloop.server.storage.members.MemberStore;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SamplerTest {
    private static final int TIMES_EACH = 300;

    private final NativeMemory memory = NativeMemory.tiny();
    private final Keyspace keyspace =
            new Keyspace(
                    1,
                    new Clock(new ManualTime()),
                    new SplittableRandom(1),
                    new SipHash(1, 2),
                    new KeyspaceMemory(memory));
    private final Config config = new Config();
    private final Sampler sampler = new Sampler(keyspace, config);
    private final RespWriter reply = new RespWriter();
    private final Pages pages = new Pages(keyspace.memory().store()).create();

    @AfterEach
    void close() {
        pages.release();
        keyspace.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 60, 100, -1, -300})
    void everyPackedMemberHasTheSameChance(int count) {
        assertUniform(members(100, "m"), count);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 30, 40, 200, 400, -10})
    void everyMemberOfATableHasTheSameChance(int count) {
        assertUniform(members(400, "m"), count);
    }

    @Test
    void aFullServerStillSamples() {
        Members members = members(400, "m");
        var random = new SplittableRandom(2);
        memory.failWhen(random::nextBoolean);
        assertUniform(members, 40);
    }

    private void assertUniform(Members members, int count) {
        Map<Integer, Integer> tally = new HashMap<>();
        for (int round = 0; round < TIMES_EACH * members.size() / Math.abs(count); round++) {
            List<Integer> ids = new ArrayList<>();
            sampler.reply(reply, members, count, ids::add);
            assertEquals(Math.abs(count), count > 0 ? Set.copyOf(ids).size() : ids.size());
            ids.forEach(id -> tally.merge(id, 1, Integer::sum));
        }
        assertThat(tally.values())
                .hasSize(members.size())
                .allMatch(times -> Math.abs(times - TIMES_EACH) < 80);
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
        repeat("x".repeat(1014), 1024);
        assertEquals(1 << 20, reply.size());
    }

    private void repeat(String prefix, long times) {
        Members members = members(1, prefix);
        sampler.reply(reply, members, -times, id -> members.writeMember(id, reply));
    }

    private Members members(int count, String prefix) {
        var store = new MemberStore(pages, keyspace.hasher(), false);
        for (int i = 0; i < count; i++) {
            store.add(store.formFor(Encoding.HASHTABLE, i + 1, 0), Bytes.of(prefix + i), null);
        }
        return store.members();
    }
}
