package dev.aeloop.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableTest {
    private final Lua lua = Outcome.newState();
    private final Map<Object, Object> model = new HashMap<>();
    private Table table = new Table(lua);

    @ParameterizedTest
    @ValueSource(ints = {3, 10, 40, 300})
    void behavesAsAMap(int range) {
        var random = new Random(range);
        for (int round = 0; round < 50; round++) {
            table = new Table(lua, random.nextInt(3));
            model.clear();
            for (int step = 0; step < 20; step++) {
                change(random, range);
                checkContents();
            }
        }
    }

    /** Runs of neighbouring keys are what moves values between the array and the fields. */
    private void change(Random random, int range) {
        int first = random.nextInt(range);
        int count = random.nextInt(range);
        Object value = random.nextInt(5) < 2 ? null : (Object) random.nextDouble();
        switch (random.nextInt(7)) {
            case 0 -> IntStream.range(0, count).forEach(i -> set(i + 1.0, value));
            case 1 -> IntStream.range(0, count).forEach(i -> set((double) first + i, value));
            case 2 -> IntStream.range(0, count).forEach(i -> set((double) first - i, value));
            case 3 -> IntStream.range(0, count).forEach(unused -> set(table.length() + 1.0, value));
            case 4 ->
                    IntStream.range(0, count).forEach(unused -> set(anyKey(random, range), value));
            case 5 -> IntStream.range(0, count).forEach(unused -> removeFirst());
            default -> changeWhileTraversing(random);
        }
    }

    private Object anyKey(Random random, int range) {
        int number = random.nextInt(range);
        return switch (random.nextInt(8)) {
            case 0 -> List.of(true, false, table, -0.0, 0x1p31, 0x1p31 - 1).get(number % 6);
            case 1 -> number + 0.5;
            case 2, 3 -> (double) number;
            default -> Integer.toString(number);
        };
    }

    private void set(Object key, Object value) {
        table.set(key, value);
        model.compute(key.equals(-0.0) ? (Object) 0.0 : key, (unusedObject, unusedToo) -> value);
        assertThat(Objects.equals(table.get(key), value)).isTrue();
    }

    private void removeFirst() {
        int slot = table.nextSlot(0);
        assertThat(slot < 0).isEqualTo(model.isEmpty());
        if (slot >= 0) {
            set(table.keyAt(slot), null);
        }
    }

    private void changeWhileTraversing(Random random) {
        var unseen = new HashMap<>(model);
        for (int slot = table.nextSlot(0); slot >= 0; ) {
            Object key = table.keyAt(slot);
            assertThat(unseen.remove(key)).isNotNull();
            set(key, random.nextBoolean() ? null : "changed");
            slot = table.nextSlot(table.slotOf(key) + 1);
        }
        assertThat(unseen).isEmpty();
    }

    private void checkContents() {
        var found = new HashMap<Object, Object>();
        int count = 0;
        for (int slot = table.nextSlot(0); slot >= 0; slot = table.nextSlot(slot + 1)) {
            found.put(table.keyAt(slot), table.valueAt(slot));
            count++;
        }
        assertThat(found).isEqualTo(model).hasSize(count);
        assertThat(model.keySet()).allMatch(key -> model.get(key).equals(table.get(key)));
        int length = table.length();
        assertThat(length == 0 || model.containsKey((double) length)).isTrue();
        assertThat(model.get(length + 1.0)).isNull();
    }

    @Test
    void aKillWhileValuesMoveOutOfTheArrayLosesAndRepeatsNone() {
        int size = 1 << 14;
        IntStream.rangeClosed(1, size).forEach(i -> set((double) i, true));
        IntStream.rangeClosed(1, size - size / 5).forEach(i -> set((double) i, null));
        lua.setWatchdog(() -> {
            throw LuaError.fatal("killed");
        });

        assertThatThrownBy(() -> table.set(size + 1, "new")).hasMessage("killed");

        lua.setWatchdog(() -> {});
        checkContents();
    }

    /** A turn of the watchdog is 1,000 steps, so quadratic work would take 200,000 turns. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "for i = 1, n do t[i] = i end while next(t) do t[next(t)] = nil end",
                "for i = 1, n do t['k' .. i] = i end while next(t) do t[next(t)] = nil end",
                "for i = 1, 2 * n do t[i], t[i - n] = i, nil assert(next(t)) end",
                "for i = 1, n do t[i] = i end for i = n, 1, -1 do t[i] = nil next(t) end",
                "for i = n, 1, -1 do t[i] = i end for i = 1, n do table.remove(t) end",
                "for i = 1, 2^14 do t[i] = i end for i = 1, n do t[#t + 1] = i t[#t] = nil end",
                "for i = 1, 2^14 do t[-i] = i end for i = 1, n do t[i + 0.5] = i t[i + 0.5] = nil end"
            })
    void ordinaryUseTakesLinearWork(String chunk) {
        var turns = new AtomicInteger();
        lua.setWatchdog(turns::incrementAndGet);

        assertThat(Outcome.of(lua, "local t, n = {}, 20000 " + chunk)).isEqualTo("=");

        assertThat(turns).hasValueLessThan(2_000);
    }

    @Test
    void aQueueTakesMemoryForItsLengthAlone() {
        lua.setMaxBytes(1 << 20);
        String queue = "local t = {} for i = 1, 2e5 do t[i], t[i - 100] = i, nil end";
        assertThat(Outcome.of(lua, queue)).isEqualTo("=");
    }

    /** With a search through the keys that collide, this would take quadratic time. */
    @Test
    @Timeout(30)
    void stringsAndNumbersMayAllHaveOneHash() {
        var keys = new ArrayList<Object>();
        for (long i = 0; i < 1 << 16; i++) {
            String text = Long.toBinaryString(i | 1 << 16).replace("0", "Aa").replace("1", "BB");
            long high = 0x3f00_0000 + i;
            keys.add(text);
            keys.add(Double.longBitsToDouble(high << 32 | (high ^ text.hashCode()) & 0xffff_ffffL));
        }
        assertThat(keys.stream().map(Object::hashCode).distinct()).hasSize(1);

        keys.forEach(key -> table.set(key, key));

        assertThat(keys).allMatch(key -> table.get(key) == key);
    }
}
