package dev.aeloop.server.types.zsets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.testing.Backwards;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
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

    /** More members than this need a third level in the tree. */
    private static final int TWO_FULL_LEVELS = RankTreeNode.SLOTS * RankTreeNode.SLOTS;

    private final SplittableRandom random = new SplittableRandom(1);
    private final ZsetValue set = new ZsetFactory(new Config(), new SipHash(1, 2)).create();
    private final List<Entry> model = new ArrayList<>();
    private final Map<String, Double> scores = new HashMap<>();

    @ParameterizedTest
    @CsvSource({"100, listpack", "400, skiplist"})
    void followsAModelInEitherEncoding(int names, String encoding) {
        for (int step = 0; step < 10_000; step++) {
            switch (random.nextInt(20)) {
                case 0 -> removeRanks(6);
                case 1, 2, 3, 4 -> remove(member(names));
                default -> put(member(names), score(10));
            }
            checkSomeReads(member(names));
        }
        assertThat(set.encoding()).isEqualTo(encoding);
        assertThat(entries(set, 0, set.size(), false)).isEqualTo(model);
    }

    @ParameterizedTest
    @ValueSource(strings = {"random", "rising", "falling", "equal"})
    void aDeepTreeGrowsAndShrinks(String trend) {
        for (int step = 0; model.size() < 3 * TWO_FULL_LEVELS; step++) {
            double score =
                    switch (trend) {
                        case "random" -> score(500);
                        case "rising" -> step;
                        case "falling" -> -step;
                        default -> 0;
                    };
            put(member(50_000), score);
            if (step % 16 == 0) {
                checkSomeReads(member(50_000));
            }
        }
        ZsetValue copy = set.copy();
        List<Entry> all = List.copyOf(model);
        long fullBytes = set.memoryBytes();
        while (!model.isEmpty()) {
            remove(anyMember());
            if (!model.isEmpty() && random.nextBoolean()) {
                put(anyMember(), score(500));
            }
            removeRanks(random.nextInt(100) == 0 ? 1000 : 10);
            checkSomeReads(member(50_000));
        }
        assertThat(set.isEmptyCollection()).isTrue();
        assertThat(set.memoryBytes()).isLessThan(fullBytes / 4);
        assertThat(entries(copy, 0, copy.size(), false)).isEqualTo(all);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 2 * TWO_FULL_LEVELS})
    void equalScoresAreCountedByTheirMembers(int size) {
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

    private void put(String member, double score) {
        Double old = scores.put(member, score);
        if (old == null) {
            set.add(bytes(member), score);
        } else {
            model.remove(placeOf(new Entry(old, member)));
            if (old != score) {
                set.rescore(bytes(member), score);
            }
        }
        var entry = new Entry(score, member);
        model.add(placeOf(entry), entry);
    }

    private void remove(String member) {
        Double old = scores.remove(member);
        assertThat(set.remove(bytes(member))).isEqualTo(old != null);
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
            set.removeRanks(from, from + count);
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
        int to = Math.min(model.size(), from + random.nextInt(2 * RankTreeNode.SLOTS));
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

    /** Gives one of a limited number of names, which begin with bytes of either sign. */
    private String member(int names) {
        int number = random.nextInt(names);
        return number == 0 ? "" : (char) (number % 4 * 85) + Integer.toString(number);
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
