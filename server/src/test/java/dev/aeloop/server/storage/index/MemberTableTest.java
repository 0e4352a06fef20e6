package dev.aeloop.server.storage.index;

import static dev.aeloop.server.storage.index.Members.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemberTableTest {
    private final MemberTable table = new MemberTable(new SipHash(1, 2));
    private final SplittableRandom random = new SplittableRandom(1);

    private record Entry(int id, String payload) {}

    @Test
    void followsAModelAsItGrowsAndShrinks() {
        Map<String, Entry> model = new HashMap<>();
        for (int addPercent : new int[] {90, 5, 70}) {
            for (int step = 0; step < 40_000; step++) {
                change(model, member(random.nextInt(15_000)), random.nextInt(100) < addPercent);
            }
            assertHolds(table, model);
        }
    }

    @Test
    void aCopyHasTheSameIdsAndItsOwnPayloads() {
        Map<String, Entry> model = new HashMap<>();
        for (int i = 0; i < 10_000; i++) {
            change(model, member(i), true);
        }
        MemberTable copy = table.copy();
        Map<String, Entry> copied = Map.copyOf(model);
        for (int i = 0; i < 12_000; i++) {
            change(model, member(i), i % 2 == 0);
        }
        assertHolds(copy, copied);
        assertHolds(table, model);
    }

    @Test
    void aScanReturnsEachLastingMemberOnce() {
        List<Integer> lasting = IntStream.range(0, 500).mapToObj(this::add).toList();
        List<Integer> seen = new ArrayList<>();
        long cursor = 0;
        int added = 500;
        do {
            cursor = table.scan(cursor, 100, seen::add);
            for (int i = 0; i < 1000 && added < 10_000; i++) {
                add(added++);
            }
        } while (cursor != 0);
        assertEquals(seen.size(), Set.copyOf(seen).size());
        assertTrue(seen.containsAll(lasting));
    }

    @Test
    void givesMemoryBackAndReusesIds() {
        IntStream.range(0, 50_000).forEach(this::add);
        long full = table.memoryBytes();
        for (int id = table.next(NONE); id != NONE; id = table.next(id)) {
            table.remove(id);
        }
        assertThat(table.memoryBytes()).isLessThan(full / 40);
        assertThat(IntStream.range(0, 50_000).map(this::add).max().orElseThrow())
                .isLessThan(50_100);
    }

    @Test
    void keepsWordsAndComparesUnsigned() {
        int id = table.add(Bytes.of("\u00ff".repeat(300)), -7L);
        assertEquals(-7L, table.longPayload(id));
        table.setLongPayload(id, Long.MIN_VALUE);
        assertEquals(Long.MIN_VALUE, table.longPayload(id));
        assertThat(table.compare(id, Bytes.of("a"))).isPositive();
        assertThat(table.compare(id, Bytes.of("\u00ff".repeat(300)))).isZero();
        assertThat(table.compare(id, Bytes.of("\u00ff".repeat(301)))).isNegative();
    }

    private int add(int number) {
        return table.add(Bytes.of(member(number)));
    }

    /** Includes the empty member, and lengths on both sides of where one byte cannot hold them. */
    private static String member(int number) {
        return number < 300 ? "x".repeat(number) : "m" + number;
    }

    private void change(Map<String, Entry> model, String member, boolean put) {
        if (!put) {
            assertEquals(model.remove(member) != null, table.remove(Bytes.of(member)));
            return;
        }
        // Some payloads take an entry out of its page, and the next brings it back.
        int length = random.nextInt(random.nextInt(8) == 0 ? 200 : 4);
        String payload = String.valueOf(random.nextInt(10)).repeat(length);
        int id = table.find(Bytes.of(member));
        assertEquals(model.containsKey(member) ? model.get(member).id() : NONE, id);
        if (id == NONE) {
            id = table.add(Bytes.of(member), Bytes.of(payload));
        } else {
            table.setPayload(id, Bytes.of(payload));
        }
        model.put(member, new Entry(id, payload));
    }

    private static void assertHolds(MemberTable table, Map<String, Entry> model) {
        Map<String, Entry> found = new HashMap<>();
        for (int id = table.next(NONE); id != NONE; id = table.next(id)) {
            Bytes member = table.member(id, new Bytes());
            assertEquals(id, table.find(member));
            found.put(member.toString(), new Entry(id, table.payload(id, new Bytes()).toString()));
        }
        assertEquals(model, found);
        assertEquals(model.size(), table.size());
    }
}
