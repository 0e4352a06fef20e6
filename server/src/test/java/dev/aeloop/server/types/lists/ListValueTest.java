package dev.aeloop.server.types.lists;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.resp.RespWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListValueTest {
    private static final Bytes HUGE = Bytes.of(new byte[100_000]);

    private final Random random = new Random(1);
    private final Config config = new Config();
    private final List<Bytes> model = new ArrayList<>();
    private ListValue list = new ListValue(new ListChunkLimit(config));

    @ParameterizedTest
    @ValueSource(strings = {"1", "2 5", "7", "-1", "-2 3 -5 0"})
    void behavesAsAPlainList(String chunkSizes) {
        for (String chunkSize : chunkSizes.split(" ")) {
            config.set(
                    List.of(Bytes.of("list-max-listpack-size"), Bytes.of(chunkSize)),
                    /* evenProtected= */ false);
            for (int step = 0; step < 2_000; step++) {
                edit();
                check();
            }
        }
    }

    @Test
    void aQueueHoldsLittleMoreThanItsElements() {
        Bytes element = Bytes.of("12345678");
        for (int i = 0; i < 300_000; i++) {
            list.push(ListEnd.LEFT, element);
            if (i >= 100_000) {
                list.drop(ListEnd.RIGHT, 1);
            }
        }
        assertThat(list.memoryBytes()).isBetween(1_000_000L, 1_050_000L);
        list.drop(ListEnd.LEFT, list.size() - 1);
        assertThat(list.memoryBytes()).isLessThan(200);
    }

    @Test
    void removalMergesTheChunksThatItThins() {
        for (int i = 0; i < 100_000; i++) {
            list.push(ListEnd.RIGHT, Bytes.of(i % 1000 == 0 ? "kept" : "dropped"));
        }
        list.remove(Bytes.of("dropped"), ListEnd.RIGHT, Long.MAX_VALUE);
        assertThat(list.memoryBytes()).isLessThan(2_000);
    }

    @Test
    void insertionLeavesNoTrailOfSmallChunks() {
        list.push(ListEnd.RIGHT, Bytes.of("pivot"));
        for (int i = 0; i < 10_000; i++) {
            list.insert(Bytes.of("pivot"), ListEnd.RIGHT, Bytes.of("12345678"));
        }
        assertThat(list.memoryBytes()).isLessThan(200_000);
    }

    @Test
    void aHugeElementTakesItsRoomWithIt() {
        list.push(ListEnd.LEFT, HUGE);
        list.set(0, Bytes.of("small"));
        assertThat(list.memoryBytes()).isLessThan(200);
    }

    private void edit() {
        ListEnd end = random.nextBoolean() ? ListEnd.LEFT : ListEnd.RIGHT;
        boolean left = end == ListEnd.LEFT;
        Bytes element = element();
        switch (model.isEmpty() ? 0 : random.nextInt(12)) {
            case 0, 1, 2, 3, 4 -> {
                list.push(end, element);
                model.add(left ? 0 : model.size(), element);
            }
            case 5 -> {
                int count = random.nextInt(15) == 0 ? random.nextInt(model.size() + 1) : 1;
                list.drop(end, count);
                int from = left ? 0 : model.size() - count;
                model.subList(from, from + count).clear();
            }
            case 6, 7 -> {
                int index = random.nextInt(model.size());
                list.set(index, element);
                model.set(index, element);
            }
            case 8, 9 -> {
                Bytes pivot = element();
                int index = model.indexOf(pivot);
                assertThat(list.insert(pivot, end, element)).isEqualTo(index >= 0);
                if (index >= 0) {
                    model.add(left ? index : index + 1, element);
                }
            }
            case 10 -> {
                int maxCount = 1 + random.nextInt(8);
                int removed = 0;
                while (removed < maxCount && model.contains(element)) {
                    model.remove(left ? model.indexOf(element) : model.lastIndexOf(element));
                    removed++;
                }
                assertThat(list.remove(element, end, maxCount)).isEqualTo(removed);
            }
            default -> list = random.nextInt(10) == 0 ? list.copy() : list;
        }
    }

    private Bytes element() {
        int[] lengths = {0, 1, 1, 2, 3, 3, 254, 255, 900, 900, 3000, 9000};
        return Bytes.of(("" + random.nextInt(2)).repeat(lengths[random.nextInt(lengths.length)]));
    }

    private void check() {
        List<Bytes> seen = new ArrayList<>();
        list.forEach(element -> seen.add(element.copy()));
        assertThat(seen).isEqualTo(model);
        if (model.isEmpty()) {
            assertThat(list.isEmptyCollection()).isTrue();
            return;
        }
        assertThat(list.peek(ListEnd.RIGHT, new Bytes())).isEqualTo(model.get(model.size() - 1));
        int index = random.nextInt(model.size());
        ListCursor cursor = list.cursorAt(index);
        for (int i = index; i >= 0; i--) {
            assertThat(cursor.matches(model.get(i))).isTrue();
            cursor.stepAwayFrom(ListEnd.RIGHT);
        }
        int count = Math.min(random.nextInt(9), model.size() - index);
        var actual = new RespWriter();
        var expected = new RespWriter();
        list.write(index, count, actual);
        model.subList(index, index + count).forEach(expected::bulk);
        assertThat(text(actual)).isEqualTo(text(expected));
    }

    private static String text(RespWriter reply) {
        return new String(reply.bytes(), 0, reply.size(), ISO_8859_1);
    }
}
