package dev.aeloop.server.types.sets;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SetValueTest {
    private final SetLimits limits = new SetLimits(new Config(), new SipHash(1, 2));
    private final SetAlgebra algebra = new SetAlgebra(limits);
    private final SplittableRandom random = new SplittableRandom(1);

    @Test
    void integersOfEveryWidthStaySorted() {
        for (int bits = 1; bits <= Long.SIZE; bits++) {
            var set = new SetValue();
            var model = new TreeSet<Long>();
            for (int step = 0; step < 300; step++) {
                long edge = -1L << random.nextInt(bits);
                long value = (random.nextBoolean() ? edge : -edge) + random.nextInt(-1, 2);
                assertEquals(model.add(value), set.add(Bytes.of(String.valueOf(value)), limits));
            }
            SetValue copy = set.copy();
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
        for (int round = 0; round < 60; round++) {
            var set = new SetValue();
            Set<String> model = new HashSet<>();
            int range = random.nextInt(1, 1500);
            for (int step = 0; step < 1500; step++) {
                String member = member(range, round % 3 * 0.005);
                assertEquals(model.contains(member), set.contains(Bytes.of(member)));
                if (random.nextInt(4) == 0) {
                    assertEquals(model.remove(member), set.remove(Bytes.of(member)));
                } else {
                    assertEquals(model.add(member), set.add(Bytes.of(member), limits));
                }
                assertEquals(model.size(), set.size());
                encodings.add(set.encoding());
            }
            assertHolds(model, set);
        }
        assertEquals(Set.of("intset", "listpack", "hashtable"), encodings);
    }

    @Test
    void algebraFollowsAModelOnMixedForms() {
        List<SetValue> pool = IntStream.range(0, 12).mapToObj(this::randomSet).toList();
        for (int round = 0; round < 200; round++) {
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
        }
    }

    private SetValue randomSet(int scale) {
        var set = new SetValue();
        for (int i = 1; i < 1 << scale; i++) {
            set.add(Bytes.of(member(1 << scale, scale % 2 * 0.1)), limits);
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
