package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.types.zsets.ZsetValue.NONE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.storage.packed.ElementBatch;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.pages.TestPages;
import dev.aeloop.server.testing.Backwards;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ZsetValueTest {
    private record Entry(double score, String member) {}

    /** Members are ISO 8859-1 text, so they compare as unsigned bytes. */
    private static final Comparator<Entry> ORDER =
            Comparator.comparingDouble(Entry::score).thenComparing(Entry::member);

    private static final double[] ODD_SCORES = {
        Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, Double.MIN_VALUE, -Double.MAX_VALUE, 0.1
    };

    /** Enough members for four levels of tiny nodes. */
    private static final int DEEP = 2000;

    private static final SipHash HASHER = new SipHash(1, 2);

    private final Random random = new Random(1);
    private final Config config = new Config();
    private final List<Entry> model = new ArrayList<>();
    private final Map<String, Double> scores = new HashMap<>();
    private TestPages memory;
    private ZsetValue set;
    private int failOneIn = Integer.MAX_VALUE;

    private void start(boolean tiny) {
        memory = new TestPages(tiny);
        set = view(memory.create());
    }

    @AfterEach
    void checkForLeaks() {
        memory.close();
    }

    @ParameterizedTest
    @CsvSource({
        "false, 100, 0, listpack, false",
        "false, 100, 5000, skiplist, false",
        "false, 400, 5000, skiplist, true",
        "true, 5, 100, skiplist, false",
        "true, 120, 0, listpack, false",
        "true, 400, 100, skiplist, true"
    })
    void followsAModelWhileAllocationsFail(
            boolean tiny, int names, int longest, String encoding, boolean isTree) {
        start(tiny);
        for (int step = 0; step < 2500; step++) {
            // A conversion allocates often, and must sometimes get through.
            failOneIn = 2 << random.nextInt(10);
            edit(padded(member(names), longest), 10);
            checkSomeReads(member(names));
            if (step % 100 == 0) {
                memory.tidy();
                set = view(set.pages());
            }
        }
        assertThat(set.encoding()).isEqualTo(encoding);
        assertThat(set.memberTable() != null).isEqualTo(isTree);
        assertThat(entries(set, 0, set.size(), false)).isEqualTo(model);
        assertThat(entries(copy(), 0, set.size(), false)).isEqualTo(model);
    }

    @ParameterizedTest
    @ValueSource(strings = {"random", "rising", "falling", "equal"})
    void aDeepTreeGrowsAndShrinks(String trend) {
        start(true);
        grow(trend, 130); // A tree by now, since a conversion would never get through.
        failOneIn = 5;
        grow(trend, DEEP);
        ZsetValue copy = copy();
        List<Entry> all = List.copyOf(model);
        long fullBytes = set.pages().pageBytes();
        assertThat(copy.pages().pageBytes()).isLessThanOrEqualTo(fullBytes);
        while (!model.isEmpty()) {
            remove(anyMember());
            if (!model.isEmpty() && random.nextBoolean()) {
                put(anyMember(), score(500));
            }
            removeRanks(random.nextInt(100) == 0 ? 200 : 5);
            checkSomeReads(member(50_000));
        }
        assertThat(set.isEmptyCollection()).isTrue();
        assertThat(set.pages().pageBytes()).isLessThan(fullBytes / 10);
        assertThat(entries(copy, 0, copy.size(), false)).isEqualTo(all);
    }

    @ParameterizedTest
    @ValueSource(strings = {"random", "rising", "falling", "equal"})
    void aTreeIsWellFilledWhateverTheOrderOfScores(String trend) {
        start(false);
        for (int size : new int[] {130, 300, 1000, 5000}) {
            grow(trend, size);
            long spareBytes = set.pages().pageBytes() - copy().pages().pageBytes();
            assertThat(spareBytes).isLessThan(1000 + 4L * size);
        }
    }

    @ParameterizedTest
    @CsvSource({"false, 100, 5000", "true, 5, 100", "true, 8, 100", "true, 600, 100"})
    void aFrozenViewStaysExactUnderEdits(boolean tiny, int names, int longest) {
        start(tiny);
        for (int round = 0; round < 10; round++) {
            for (int i = 0; i < 1 + names / 2; i++) {
                put(padded(member(names), longest), score(10));
            }
            Map<String, Double> expected = Map.copyOf(scores);
            Map<String, Double> saved = new HashMap<>();
            try (TestPages.Frozen frozen = memory.freeze(set.pages())) {
                ZsetValue old = view(frozen.view());
                for (int id = old.nextToSave(NONE); id != NONE; id = old.nextToSave(id)) {
                    edit(padded(member(names), longest), 10);
                    memory.tidy();
                    saved.put(text(old.member(id, new Bytes())), old.score(id));
                }
            }
            assertThat(saved).isEqualTo(expected);
            assertThat(entries(set, 0, set.size(), false)).isEqualTo(model);
        }
    }

    @ParameterizedTest
    @CsvSource({"true, 0, 1", "true, 30, 3", "true, 100, 1", "false, 200, 2", "false, 0, 100000"})
    void aBulkAddSortsByScoreAndThenByMember(boolean tiny, int prefixBytes, int spread) {
        start(tiny);
        set.beginBulkAdd();
        while (scores.size() < DEEP) {
            // Trailing zeros tell a short member from a padded one.
            String member =
                    "p".repeat(prefixBytes) + member(DEEP / 4) + "\0".repeat(random.nextInt(12));
            double score = score(spread);
            if (scores.putIfAbsent(member, score) == null) {
                set.add(bytes(member), score);
                model.add(new Entry(score, member));
            }
        }
        set.endBulkAdd();
        model.sort(ORDER);
        assertThat(entries(set, 0, set.size(), false)).isEqualTo(model);
        for (int step = 0; step < 300; step++) {
            edit(anyMember(), spread);
            checkSomeReads(anyMember());
        }
    }

    @Test
    void aListpackThatOutgrowsTheRootBecomesASkiplist() {
        start(false);
        config.put(Settings.ZSET_MAX_LISTPACK_VALUE, 10_000L);
        failOneIn = 50;
        while (model.size() < 100) {
            put(member(50_000) + "x".repeat(4000), score(10));
            assertThat(set.encoding())
                    .isEqualTo(set.memberTable() == null ? "listpack" : "skiplist");
        }
        assertThat(set.encoding()).isEqualTo("skiplist");
        assertThat(entries(set, 0, set.size(), false)).isEqualTo(model);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 64, 128, 200})
    void batchesInAnyOrderAreSorted(int size) {
        start(false);
        var batch = new ElementBatch();
        double[] batchScores = new double[ElementBatch.MAX_COUNT];
        while (model.size() < size) {
            var entry = new Entry(score(10), member(1000));
            if (scores.putIfAbsent(entry.member(), entry.score()) == null) {
                model.add(entry);
                batchScores[batch.count()] = entry.score();
                batch.add(bytes(entry.member()));
            }
            if (batch.isFull() || model.size() == size) {
                set.addAll(batch, batchScores);
            }
        }
        model.sort(ORDER);

        assertThat(entries(set, 0, size, true)).isEqualTo(Backwards.of(model));
        assertThat(set.encoding()).isEqualTo(size <= 128 ? "listpack" : "skiplist");
    }

    @Test
    void aBuiltTreeKeepsTheSignOfZeroAndIgnoresIt() {
        start(true);
        set.beginBulkAdd();
        set.presize(1000);
        for (int i = 0; i < 100; i++) {
            model.add(new Entry(i % 3 == 0 ? -0.0 : 0.0, "m" + (100 + i)));
        }
        Backwards.of(model).forEach(entry -> set.add(bytes(entry.member()), entry.score()));
        set.endBulkAdd();
        assertThat(entries(set, 0, set.size(), false)).isEqualTo(model);
    }

    @Test
    void aPackedScoreIsExactAndNoLargerThanInAListpack() {
        start(false);
        long address = set.pages().resize(Pages.ROOT, PackedScores.MAX_BYTES);
        List<Double> samples = new ArrayList<>(List.of(-0.0, 0x1p63, -0x1p63, 0x1p53 + 2));
        Arrays.stream(ODD_SCORES).forEach(samples::add);
        for (int i = 0; i < 5000; i++) {
            long whole = random.nextLong() >> random.nextInt(Long.SIZE);
            samples.add(whole / Math.pow(10, random.nextInt(9)));
            samples.add(Math.scalb(random.nextGaussian(), random.nextInt(-1070, 1020)));
        }
        for (Double score : samples) {
            PackedScores.write(memory.memory, address, PackedScores.tagOf(score), score);
            assertThat(Double.valueOf(PackedScores.read(memory.memory, address))).isEqualTo(score);
        }
        Map.of(127.0, 2, -4096.0, 3, 32767.0, 4, 8388607.0, 5, -0x1p31, 6, 0x1p62, 10, 3.14, 6)
                .forEach((score, listpackBytes) ->
                        assertThat(PackedScores.size(PackedScores.tagOf(score)))
                                .isLessThanOrEqualTo(listpackBytes));
    }

    @ParameterizedTest
    @ValueSource(ints = {20, DEEP})
    void equalScoresAreCountedByTheirMembers(int size) {
        start(true);
        while (model.size() < size) {
            put(member(2 * size), 0);
        }
        for (int i = 0; i < 1000; i++) {
            String member = member(2 * size);
            int below = placeOf(new Entry(0, member));
            assertThat(set.countBelow(bytes(member), false)).isEqualTo(below);
            assertThat(set.countBelow(bytes(member), true))
                    .isEqualTo(below + (scores.containsKey(member) ? 1 : 0));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 1000})
    void aScanMeetsEveryMemberWithItsScore(int size) {
        start(true);
        while (model.size() < size) {
            put(member(2 * size), score(10));
        }
        Map<String, Double> seen = new HashMap<>();
        ScoreVisitor noting =
                (member, score) -> {
                    seen.put(text(member), score);
                    return true;
                };
        long cursor = 0;
        do {
            cursor = set.scan(cursor, 10, noting);
        } while (cursor != 0);
        assertThat(seen).isEqualTo(scores);
    }

    private ZsetValue view(Pages pages) {
        var view = new ZsetValue(pages, config, HASHER);
        view.load();
        return view;
    }

    private ZsetValue copy() {
        ZsetValue copy = view(memory.create());
        set.copyTo(copy);
        copy.pages().trimRoot();
        return copy;
    }

    private void grow(String trend, int size) {
        while (model.size() < size) {
            double score =
                    switch (trend) {
                        case "random" -> score(500);
                        case "rising" -> model.size();
                        case "falling" -> -1 - model.size();
                        default -> 0;
                    };
            put(member(50_000), score);
            if (model.size() % 16 == 0) {
                checkSomeReads(member(50_000));
            }
        }
    }

    private void edit(String member, int spread) {
        switch (random.nextInt(20)) {
            case 0 -> removeRanks(4);
            case 1, 2, 3 -> remove(member);
            default -> put(member, score(spread));
        }
    }

    private void put(String member, double score) {
        Double old = scores.get(member);
        Bytes name = bytes(member);
        String encoding = set.encoding();
        Runnable change =
                () -> {
                    if (old == null) {
                        set.add(name, score);
                    } else if (old != score) {
                        set.rescore(set.find(name), name, score);
                    }
                };
        if (!memory.attempt(random, failOneIn, change)) {
            assertThat(set.encoding()).isEqualTo(encoding);
            return;
        }
        if (old != null) {
            model.remove(placeOf(new Entry(old, member)));
        }
        var entry = new Entry(score, member);
        model.add(placeOf(entry), entry);
        scores.put(member, score);
    }

    private void neverFails(Runnable removal) {
        assertThat(memory.attempt(random, failOneIn, removal)).isTrue();
    }

    private void remove(String member) {
        Double old = scores.remove(member);
        neverFails(() -> assertThat(set.remove(bytes(member))).isEqualTo(old != null));
        if (old != null) {
            model.remove(placeOf(new Entry(old, member)));
        }
    }

    /** Takes a run from the start, the end or anywhere. */
    private void removeRanks(int most) {
        int count = Math.min(1 + random.nextInt(most), model.size());
        int last = model.size() - count;
        int from = Arithmetic.clamp(random.nextInt(-last / 2, last + last / 2 + 1), 0, last);
        if (count > 0) {
            neverFails(() -> set.removeRanks(from, from + count));
            List<Entry> removed = model.subList(from, from + count);
            removed.forEach(entry -> scores.remove(entry.member()));
            removed.clear();
        }
    }

    private void checkSomeReads(String member) {
        assertThat(set.size()).isEqualTo(model.size());
        Double score = scores.get(member);
        assertThat(Double.valueOf(set.score(bytes(member))))
                .isEqualTo(score == null ? Double.valueOf(Double.NaN) : score);
        assertThat(set.rank(bytes(member)))
                .isEqualTo(score == null ? ZsetValue.NO_RANK : placeOf(new Entry(score, member)));
        if (model.isEmpty()) {
            return;
        }
        int from = random.nextInt(model.size());
        double bound = model.get(from).score();
        assertThat(set.countBelow(bound, false)).isEqualTo(placeOf(new Entry(bound, "")));
        assertThat(set.countBelow(bound, true)).isEqualTo(placeOf(new Entry(bound, "\uffff")));
        int to = Math.min(model.size(), from + random.nextInt(40));
        boolean reversed = random.nextBoolean();
        List<Entry> expected = model.subList(from, to);
        assertThat(entries(set, from, to, reversed))
                .isEqualTo(reversed ? Backwards.of(expected) : expected);
    }

    private int placeOf(Entry entry) {
        int found = Collections.binarySearch(model, entry, ORDER);
        return found < 0 ? -found - 1 : found;
    }

    private String anyMember() {
        return model.get(random.nextInt(model.size())).member();
    }

    /** Gives one of a limited number of names: integers, and text with bytes of either sign. */
    private String member(int names) {
        int number = random.nextInt(names);
        String digits = Integer.toString(number);
        return number == 0 ? "" : number % 5 == 0 ? digits : (char) (number % 4 * 85) + digits;
    }

    /** Makes some names long enough to be out of line. */
    private static String padded(String member, int padding) {
        return member.endsWith("3") ? member + "x".repeat(padding) : member;
    }

    private double score(int spread) {
        return random.nextInt(10) == 0
                ? ODD_SCORES[random.nextInt(ODD_SCORES.length)]
                : random.nextInt(-spread, spread) / 2.0;
    }

    private static List<Entry> entries(ZsetValue set, int from, int to, boolean reversed) {
        List<Entry> entries = new ArrayList<>();
        set.visit(
                from,
                to,
                reversed,
                new Bytes(),
                (member, score) -> entries.add(new Entry(score, text(member))));
        return entries;
    }

    private static Bytes bytes(String text) {
        return Bytes.of(text.getBytes(ISO_8859_1));
    }

    private static String text(Bytes bytes) {
        return new String(bytes.toArray(), ISO_8859_1);
    }
}
