package dev.aeloop.server.types.sets;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.KeyspaceMemory;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.storage.slab.OutOfNativeMemoryError;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SetValueTest {
    private final NativeMemory memory = NativeMemory.tiny();
    private final Keyspace keyspace =
            new Keyspace(
                    1,
                    new Clock(new ManualTime()),
                    new SplittableRandom(1),
                    new SipHash(1, 2),
                    new KeyspaceMemory(memory));
    private final Config config = new Config();
    private final SetAlgebra algebra = new SetAlgebra(keyspace.values());
    private final SplittableRandom random = new SplittableRandom(1);

    @BeforeEach
    void defineSets() {
        keyspace.values().define((type, pages) -> new SetValue(pages, config, keyspace.hasher()));
    }

    @AfterEach
    void close() {
        keyspace.values().closeTo(0);
        keyspace.close();
    }

    @Test
    void integersOfEveryWidthStaySorted() {
        for (int bits = 1; bits <= Long.SIZE; bits++) {
            SetValue set = newSet();
            var model = new TreeSet<Long>();
            for (int step = 0; step < 300; step++) {
                long edge = -1L << random.nextInt(bits);
                long value = (random.nextBoolean() ? edge : -edge) + random.nextInt(-1, 2);
                assertEquals(model.add(value), set.add(Bytes.of(String.valueOf(value))));
            }
            SetValue copy = (SetValue) keyspace.values().copy(set);
            List<String> all = model.stream().map(String::valueOf).toList();
            for (String member : all) {
                if (random.nextInt(10) > 0) {
                    model.remove(Long.valueOf(member));
                    assertTrue(set.remove(Bytes.of(member)));
                }
            }
            assertEquals(model.stream().map(String::valueOf).toList(), members(set));
            assertEquals(all, members(copy));
            assertEquals("intset", set.encoding());
        }
    }

    @Test
    void followsAModelThroughEveryEncoding() {
        Set<String> encodings = new HashSet<>();
        for (int round = 0; round < 30; round++) {
            SetValue set = newSet();
            Set<String> model = new HashSet<>();
            int range = random.nextInt(1, 1500);
            for (int step = 0; step < 1500; step++) {
                String member = member(range, round % 3 * 0.005);
                assertEquals(model.contains(member), set.contains(Bytes.of(member)));
                memory.failWhen(() -> random.nextInt(100) == 0);
                change(set, model, member);
                memory.failWhen(null);
                set.load();
                assertEquals(model.size(), set.size());
                encodings.add(set.encoding());
            }
            assertHolds(model, set);
        }
        assertEquals(Set.of("intset", "listpack", "hashtable"), encodings);
    }

    private void change(SetValue set, Set<String> model, String member) {
        if (random.nextInt(4) == 0) {
            assertEquals(model.remove(member), set.remove(Bytes.of(member)));
            return;
        }
        String encoding = set.encoding();
        try {
            boolean isNew = set.add(Bytes.of(member));
            assertEquals(model.add(member), isNew);
        } catch (OutOfNativeMemoryError e) {
            set.load();
            assertHolds(model, set);
            assertTrue(model.isEmpty() || encoding.equals(set.encoding()));
        }
    }

    @Test
    void anIntsetThatOutgrowsTheRootBecomesAHashtable() {
        config.put(Settings.SET_MAX_INTSET_ENTRIES, 100_000L);
        SetValue set = newSet();
        IntStream.range(0, 16_000).forEach(i -> set.add(Bytes.of(String.valueOf(i))));
        assertEquals("intset", set.encoding());

        IntStream.range(16_000, 20_000).forEach(i -> set.add(Bytes.of(String.valueOf(i))));
        set.sortIfIntegers();

        assertEquals("hashtable", set.encoding());
        assertEquals(20_000, Set.copyOf(members(set)).size());
    }

    @Test
    void algebraFollowsAModelOnMixedForms() {
        List<SetValue> pool = IntStream.range(0, 12).mapToObj(this::randomSet).toList();
        for (int round = 0; round < 100; round++) {
            List<SetValue> sets =
                    random.ints(random.nextInt(1, 7), 0, pool.size()).mapToObj(pool::get).toList();
            Set<String> common = new HashSet<>(members(sets.get(0)));
            Set<String> any = new HashSet<>(common);
            Set<String> onlyFirst = new HashSet<>(common);
            for (SetValue other : sets.subList(1, sets.size())) {
                Set<String> members = new HashSet<>(members(other));
                common.retainAll(members);
                any.addAll(members);
                onlyFirst.removeAll(members);
            }
            assertHolds(common, algebra.intersection(sets));
            assertHolds(any, algebra.union(sets));
            assertHolds(onlyFirst, algebra.difference(sets));
            assertVisits(any, visitor -> SetAlgebra.visitUnion(sets, visitor));
            assertVisits(onlyFirst, visitor -> SetAlgebra.visitDifference(sets, visitor));
        }
    }

    private static void assertVisits(Set<String> model, ToLongFunction<Consumer<Bytes>> visit) {
        Set<String> seen = new HashSet<>();
        assertEquals(model.size(), visit.applyAsLong(member -> seen.add(member.toString())));
        assertEquals(model, seen);
    }

    private SetValue newSet() {
        return keyspace.values().create(Type.SET, SetValue.class);
    }

    private SetValue randomSet(int scale) {
        SetValue set = newSet();
        for (int i = 1; i < 1 << scale; i++) {
            set.add(Bytes.of(member(1 << scale, scale % 2 * 0.1)));
        }
        return set;
    }

    /** With a leading zero, a number is not a canonical integer, and so is stored as text. */
    private String member(int range, double wordChance) {
        return (random.nextDouble() < wordChance ? "0" : "") + random.nextInt(range);
    }

    private static void assertHolds(Set<String> model, SetValue set) {
        assertEquals(model, Set.copyOf(members(set)));
        assertEquals(model.size(), set.size());
    }

    private static List<String> members(SetValue set) {
        List<String> members = new ArrayList<>();
        set.forEach(member -> members.add(member.toString()));
        return members;
    }
}
