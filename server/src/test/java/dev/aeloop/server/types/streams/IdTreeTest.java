package dev.aeloop.server.types.streams;

import static dev.aeloop.server.storage.pages.Pages.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.pages.TestPages;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdTreeTest {
    private final Random random = new Random(1);
    private final NavigableMap<StreamId, Integer> model = new TreeMap<>();

    @ParameterizedTest
    @CsvSource({"true, 400", "false, 8000"})
    void behavesLikeASortedMap(boolean tiny, int range) {
        try (var memory = new TestPages(tiny)) {
            Pages pages = memory.create();
            IdTree tree = newTree(pages);
            for (int phase = 0; phase < 6; phase++) {
                // It grows and shrinks by turns.
                int insertsInTen = phase % 2 == 0 ? 9 : 1;
                for (int step = 0; step < 2 * range; step++) {
                    StreamId id = id(phase == 2 ? step : random.nextInt(range));
                    if (random.nextInt(10) < insertsInTen) {
                        insert(memory, tree, id);
                    } else if (model.remove(id) != null) {
                        tree.remove(tree.find(id));
                    }
                    assertThat(idOf(tree, tree.floor(id))).isEqualTo(model.floorKey(id));
                    assertThat(idOf(tree, tree.ceiling(id))).isEqualTo(model.ceilingKey(id));
                }
                memory.tidy();
                compareAll(memory, tree);
            }
            model.keySet().forEach(id -> tree.remove(tree.find(id)));
            assertThat(pages.isRootAlone()).isTrue();
        }
    }

    @Test
    void ascendingIdsFillTheirPagesAndRemovalsGiveThemBack() {
        try (var memory = new TestPages(false)) {
            Pages pages = memory.create();
            IdTree tree = newTree(pages);
            long empty = pages.pageBytes();
            tree.insert(0, 0);
            assertThat(pages.pageBytes() - empty).isLessThan(80);
            for (int i = 1; i < 20_000; i++) {
                tree.insert(i, 0);
            }
            assertThat(pages.pageBytes()).isLessThan(22 * tree.size());
            for (int i = 0; i < 20_000; i++) {
                if (i % 10 != 0) {
                    tree.remove(tree.find(new StreamId(i, 0)));
                }
            }
            assertThat(pages.pageBytes()).isLessThan(60 * tree.size());
            tree.free();
            assertThat(pages.isRootAlone()).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 1000", "100, 0", "100, 1000", "5000, 0", "5000, 30000"})
    void insertingTakesNoMoreThanItsEstimate(int count, int firstMillis) {
        try (var memory = new TestPages(false)) {
            Pages pages = memory.create();
            IdTree tree = newTree(pages);
            for (int i = 0; i < 30_000; i++) {
                tree.insert(i, 0);
            }
            long limit =
                    pages.pageBytes() + tree.bytesToInsert(count, new StreamId(firstMillis, 1));
            for (int i = 0; i < count; i++) {
                tree.insert(firstMillis + 30_000L * i / count, 1);
            }
            assertThat(pages.pageBytes()).isLessThanOrEqualTo(limit);
        }
    }

    private static IdTree newTree(Pages pages) {
        pages.memory().zero(pages.resize(ROOT, IdTree.ANCHOR_BYTES), IdTree.ANCHOR_BYTES);
        return new IdTree(pages, ROOT, 0, Integer.BYTES);
    }

    /** Returns IDs around where a signed comparison would go wrong. */
    private static StreamId id(int number) {
        return new StreamId(Long.MAX_VALUE - 50 + number / 2, -(number % 2));
    }

    private static StreamId idOf(IdTree tree, long record) {
        return record == IdTree.NO_RECORD ? null : tree.id(record);
    }

    private void insert(TestPages memory, IdTree tree, StreamId id) {
        if (!model.containsKey(id)) {
            memory.attempt(
                    random,
                    5,
                    () -> {
                        int payload = random.nextInt();
                        memory.memory.putInt(
                                tree.edit(tree.insert(id.millis(), id.sequence())), payload);
                        model.put(id, payload);
                    });
        }
    }

    private void compareAll(TestPages memory, IdTree tree) {
        List<Map.Entry<StreamId, Integer>> forward = new ArrayList<>();
        for (long record = tree.first(); record != IdTree.NO_RECORD; record = tree.next(record)) {
            forward.add(Map.entry(tree.id(record), memory.memory.getInt(tree.read(record))));
        }
        List<StreamId> backward = new ArrayList<>();
        for (long record = tree.last();
                record != IdTree.NO_RECORD;
                record = tree.previous(record)) {
            backward.add(tree.id(record));
        }
        assertThat(forward).isEqualTo(List.copyOf(model.entrySet()));
        assertThat(backward).isEqualTo(List.copyOf(model.descendingKeySet()));
        assertThat(tree.size()).isEqualTo(model.size());
    }
}
