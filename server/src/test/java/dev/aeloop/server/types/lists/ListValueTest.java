package dev.aeloop.server.types.lists;

import static dev.aeloop.server.types.lists.ListEnd.LEFT;
import static dev.aeloop.server.types.lists.ListEnd.RIGHT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.pages.TestPages;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ListValueTest {
    private static final Bytes HUGE = Bytes.of(new byte[100_000]);
    private static final Bytes WORD = Bytes.of("abcdefgh");
    private static final int WORD_BYTES = 10;

    private final Random random = new Random(Long.getLong("aeloop.seed", 1));
    private final Config config = new Config();
    private final ListChunkLimit limit = new ListChunkLimit(config);
    private final List<Bytes> model = new ArrayList<>();
    @AutoClose private TestPages pages = new TestPages(false);
    private ListValue list = new ListValue(pages.create(), limit);

    @ParameterizedTest
    @CsvSource({"1, false", "2 5, true", "7, false", "-1, false", "-2, true", "-2 3 -5 0, false"})
    void behavesAsAPlainListWhileAllocationsFail(String chunkSizes, boolean tiny) {
        usePages(tiny);
        for (String chunkSize : chunkSizes.split(" ")) {
            config.set(
                    List.of(Bytes.of("list-max-listpack-size"), Bytes.of(chunkSize)),
                    /* evenProtected= */ false);
            for (int step = 0; step < 1_500; step++) {
                pages.attempt(random, 8, this::edit);
                pages.tidy();
                check();
            }
        }
        list.drop(LEFT, list.size());
        assertThat(list.pages().isRootAlone()).as("no page is left").isTrue();
    }

    @Test
    void aFrozenListStaysAsItWas() {
        usePages(true);
        for (int round = 0; round < 100; round++) {
            List<Bytes> expected = List.copyOf(model);
            List<Bytes> seen = new ArrayList<>();
            try (var frozen = pages.freeze(list.pages())) {
                var view = new ListValue(frozen.view(), limit);
                view.load();
                ListReader reader = view.reader();
                do {
                    edit();
                    pages.tidy();
                    for (int i = 0; i < 3 && reader.hasNext(); i++) {
                        seen.add(reader.next().copy());
                    }
                } while (reader.hasNext());
            }
            assertEquals(expected, seen);
            check();
        }
    }

    @Test
    void aCopyHasTheSameElementsAndEncoding() {
        for (int step = 0; step < 300; step++) {
            edit();
            var copy = new ListValue(pages.create(), limit);
            list.copyTo(copy);
            assertEquals(model, elementsOf(copy));
            assertEquals(list.encoding(), copy.encoding());
        }
    }

    @Test
    void theEncodingCountsElementsThatAreOutOfLine() {
        Bytes element = Bytes.of(new byte[5000]);
        list.push(RIGHT, WORD);
        list.push(RIGHT, element);
        assertEquals("listpack", list.encoding());
        list.push(RIGHT, element);
        assertEquals("quicklist", list.encoding());
        list.drop(RIGHT, 1);
        assertEquals("quicklist", list.encoding());
        list.drop(RIGHT, 1);
        assertEquals("listpack", list.encoding());
    }

    @Test
    void aQueueHoldsLittleMoreThanItsElements() {
        for (int i = 0; i < 150_000; i++) {
            list.push(LEFT, WORD);
            if (i >= 100_000) {
                list.drop(RIGHT, 1);
            }
        }
        assertThat(bytes()).isLessThan(100_000L * WORD_BYTES * 101 / 100);
        list.drop(LEFT, list.size() - 1);
        assertThat(bytes()).isLessThan(100);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 700, 1500, 2800, 4095, 9000})
    void middleSizedElementsWasteLittle(int length) {
        Bytes element = Bytes.of(new byte[length]);
        for (int i = 0; i < 500; i++) {
            list.push(i % 2 == 0 ? LEFT : RIGHT, element);
        }
        assertThat(bytes()).isLessThan(500L * length * 107 / 100);
    }

    @Test
    void removalMergesTheChunksThatItThins() {
        for (int i = 0; i < 20_000; i++) {
            list.push(RIGHT, Bytes.of(i % 200 == 0 ? "kept" : "dropped"));
        }
        list.remove(Bytes.of("dropped"), RIGHT, Long.MAX_VALUE);
        assertThat(bytes()).isLessThan(1_000);
    }

    @Test
    void insertionLeavesNoTrailOfSmallChunks() {
        list.push(RIGHT, Bytes.of("pivot"));
        for (int i = 0; i < 10_000; i++) {
            list.insert(Bytes.of("pivot"), RIGHT, WORD);
        }
        assertThat(bytes()).isLessThan(10_000L * WORD_BYTES * 110 / 100);
    }

    @Test
    void aHugeElementTakesItsRoomWithIt() {
        list.push(LEFT, HUGE);
        list.set(0, WORD);
        assertThat(bytes()).isLessThan(100);
    }

    private void usePages(boolean tiny) {
        pages.close();
        pages = new TestPages(tiny);
        list = new ListValue(pages.create(), limit);
    }

    private long bytes() {
        list.pages().trimRoot();
        return list.pages().pageBytes();
    }

    /** Edits the list, and then the model unless that has failed. */
    private void edit() {
        ListEnd end = random.nextBoolean() ? LEFT : RIGHT;
        boolean left = end == LEFT;
        Bytes element = element();
        switch (model.isEmpty() ? 0 : random.nextInt(12)) {
            case 0, 1, 2 -> {
                var pushed = Stream.generate(this::element).limit(random.nextInt(1, 4)).toList();
                list.pushAll(end, Request.of(pushed), 0);
                pushed.forEach(each -> model.add(left ? 0 : model.size(), each));
            }
            case 3, 4, 5 -> {
                int count = random.nextInt(40) == 0 ? random.nextInt(model.size() + 1) : 1;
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
                assertEquals(index >= 0, list.insert(pivot, end, element));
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
                assertEquals(removed, list.remove(element, end, maxCount));
            }
            default -> {
                list.push(end.opposite(), list.peek(end));
                list.drop(end, 1);
                Bytes moved = model.remove(left ? 0 : model.size() - 1);
                model.add(left ? model.size() : 0, moved);
            }
        }
    }

    private Bytes element() {
        int[] lengths = {0, 1, 1, 2, 3, 3, 9, 30, 63, 64, 69, 126, 900, 3000, 4090, 9000};
        return Bytes.of(("" + random.nextInt(2)).repeat(lengths[random.nextInt(lengths.length)]));
    }

    private void check() {
        assertEquals(model, elementsOf(list));
        assertEquals(model.isEmpty(), list.isEmptyCollection());
        if (model.isEmpty()) {
            return;
        }
        Bytes wanted = element();
        long[] found = {-1};
        list.find(wanted, RIGHT, model.size(), index -> (found[0] = index) < 0);
        assertEquals(model.lastIndexOf(wanted), found[0]);

        ListEnd end = random.nextBoolean() ? LEFT : RIGHT;
        int skipped = random.nextInt(model.size());
        int count = Math.min(random.nextInt(1, 9), model.size() - skipped);
        var actual = new RespWriter();
        var expected = new RespWriter();
        list.write(end, skipped, count, actual);
        for (int i = skipped; i < skipped + count; i++) {
            expected.bulk(model.get(end == LEFT ? i : model.size() - 1 - i));
        }
        assertArrayEquals(expected.toArray(), actual.toArray());
    }

    private static List<Bytes> elementsOf(ListValue list) {
        List<Bytes> elements = new ArrayList<>();
        list.forEach(element -> elements.add(element.copy()));
        return elements;
    }
}
