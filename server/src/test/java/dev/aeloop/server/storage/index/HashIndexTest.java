package dev.aeloop.server.storage.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.pages.TestPages;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HashIndexTest {
    private final Random random = new Random(1);
    @AutoClose private final TestPages fixture = new TestPages(false);
    private Pages pages;
    private HashIndex index;
    private final List<Entry> model = new ArrayList<>();
    private int lastRef;

    private record Entry(int hash, int ref) {}

    @BeforeEach
    void create() {
        createIn(fixture);
    }

    @Test
    void aFailedAdditionChangesNothingAndARemovalNeverFails() {
        try (var tiny = new TestPages(true)) {
            createIn(tiny);
            for (int size : new int[] {3000, 10, 1500, 0}) {
                while (model.size() < size) {
                    tiny.attempt(random, 3, () -> add(random.nextInt()));
                }
                assertTrue(tiny.attempt(random, 3, () -> resizeTo(size)));
                tiny.tidy();
                index.load();
                assertMatchesModel();
            }
            index.free();
            assertTrue(pages.isRootAlone());
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 3000, 7000, 50_000})
    void aSlotCostsUnderThirteenBytesWhetherOrNotItWasPresized(int size) {
        resizeTo(size);
        assertThat(pages.pageBytes()).isLessThan(800 + 13L * size);
        model.clear();
        index.free();
        index.presize(size);
        resizeTo(size);
        assertThat(pages.pageBytes()).isLessThan(800 + 13L * size);
        assertMatchesModel();
    }

    @Test
    void findsWhatItHoldsThroughSplitsAndMergesAndGivesItsMemoryBack() {
        for (int size : new int[] {5, 3000, 40_000, 2000, 20_000, 100, 0}) {
            resizeTo(size);
            for (int i = 0; i < size; i += 7) {
                Entry old = model.get(i);
                model.set(i, new Entry(old.hash, - ++lastRef));
                index.replace(old.hash, old.ref, -lastRef);
            }
            assertMatchesModel();
            assertThat(pages.pageBytes()).isLessThanOrEqualTo(1000 + 40L * size);
        }
        assertThat(index.random(random)).isEqualTo(HashIndex.NONE);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, Integer.MAX_VALUE, Integer.MIN_VALUE, -1})
    void keepsManyRefsWithOneHash(int hash) {
        for (int i = 0; i < 300; i++) {
            add(hash);
        }
        resizeTo(8000);
        assertMatchesModel();
        resizeTo(500);
        assertMatchesModel();
    }

    @Test
    void refusesToRemoveWhatItDoesNotHold() {
        index.add(5, 1);
        assertThatThrownBy(() -> index.remove(5, 2)).isInstanceOf(IllegalStateException.class);
        assertThat(index.size()).isOne();
    }

    @Test
    void aScanVisitsWhatStaysExactlyOnceWhileTheTableGrowsAndShrinks() {
        resizeTo(400);
        List.copyOf(model).forEach(entry -> add(entry.hash));
        List<Integer> staying = model.stream().map(Entry::ref).toList();
        model.clear();

        List<Integer> seen = new ArrayList<>();
        long cursor = 0;
        int step = 0;
        do {
            resizeTo(step++ % 2 == 0 ? 0 : random.nextInt(15_000));
            cursor = index.scan(cursor, 1 + random.nextInt(60), seen::add);
        } while (cursor != 0);

        assertThat(step).isGreaterThan(20);
        assertEquals(staying, seen.stream().filter(ref -> ref <= staying.size()).sorted().toList());
    }

    @Test
    void samplesEvenlyFromSegmentsOfUnequalDepthAndLoad() {
        // The first 500 share half of all hashes, and the others crowd into an eighth.
        for (int i = 0; i < 10_000; i++) {
            add(i < 500 ? random.nextInt() | Integer.MIN_VALUE : random.nextInt() >>> 3);
        }
        int[] draws = new int[model.size()];
        for (int i = 0; i < 20 * draws.length; i++) {
            draws[index.random(random) - 1]++;
        }
        double chiSquare = Arrays.stream(draws).mapToDouble(n -> (n - 20) * (n - 20) / 20.0).sum();
        assertThat(chiSquare).isBetween(9400.0, 10_600.0);
        assertThat(Arrays.stream(draws, 0, 500).sum()).isBetween(9600, 10_400);
    }

    @Test
    void samplesInFewDrawsAfterDeletionsInOrderOfHash() {
        resizeTo(200_000);
        model.sort(Comparator.comparing(Entry::hash, Integer::compareUnsigned));
        model.subList(0, 199_000).forEach(entry -> index.remove(entry.hash, entry.ref));
        var draws = new AtomicInteger();
        RandomGenerator counting =
                () -> {
                    draws.incrementAndGet();
                    return random.nextLong();
                };
        for (int i = 0; i < 1000; i++) {
            index.random(counting);
        }
        assertThat(draws).hasValueLessThan(40 * 1000);
    }

    private void createIn(TestPages place) {
        pages = place.create();
        pages.resize(Pages.ROOT, HashIndex.STATE_BYTES);
        index = new HashIndex(pages, 0);
        index.create();
    }

    private void add(int hash) {
        index.add(hash, ++lastRef);
        model.add(new Entry(hash, lastRef));
    }

    private void resizeTo(int size) {
        while (model.size() < size) {
            add(random.nextInt());
        }
        while (model.size() > size) {
            Collections.swap(model, random.nextInt(model.size()), model.size() - 1);
            Entry entry = model.remove(model.size() - 1);
            index.remove(entry.hash, entry.ref);
        }
    }

    private void assertMatchesModel() {
        assertEquals(model.size(), index.size());
        Map<Integer, Set<Integer>> byHash = new HashMap<>();
        model.forEach(entry ->
                byHash.computeIfAbsent(entry.hash, unused -> new HashSet<>()).add(entry.ref));
        byHash.putIfAbsent(random.nextInt(), Set.of());
        byHash.forEach((hash, refs) -> {
            Set<Integer> found = new HashSet<>();
            for (int nth = 0; index.candidate(hash, nth) != HashIndex.NONE; nth++) {
                found.add(index.candidate(hash, nth));
            }
            assertEquals(refs, found);
        });
    }
}
