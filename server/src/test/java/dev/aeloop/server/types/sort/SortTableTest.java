package dev.aeloop.server.types.sort;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.pages.TestPages;
import dev.aeloop.server.types.sort.SortTable.Weight;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SortTableTest {
    private static final double[] SCORES = {
        Double.NEGATIVE_INFINITY, -2, -1.5, -0.0, 0, 1e-300, 3, Double.POSITIVE_INFINITY
    };
    private static final String[] PREFIXES = {"", "\0", "1", "\u00ff", "common:", "x".repeat(600)};

    private final Random random = new Random(1);
    @AutoClose private final TestPages pages = new TestPages(true);

    private record Row(Bytes element, double score, @Nullable Bytes text) {}

    @ParameterizedTest
    @EnumSource
    void agreesWithAStableSort(Weight weight) {
        for (int round = 0; round < 40; round++) {
            int size = round == 0 ? 5000 : random.nextInt(200);
            boolean descending = random.nextBoolean();
            boolean tiesByElement = random.nextBoolean();
            var table = new SortTable(pages.create(), size, weight, descending, tiesByElement);
            List<Row> model = new ArrayList<>();
            for (int i = 0; i < size; i++) {
                model.add(addRow(table, weight));
            }
            Comparator<Row> order = descending ? order(weight).reversed() : order(weight);
            model.sort(tiesByElement ? order.thenComparing(Row::element) : order);

            int from = round % 2 == 0 ? 0 : random.nextInt(size + 1);
            int to = round % 2 == 0 ? size : random.nextInt(from, size + 1);
            table.sort(from, to);
            for (int i = from; i < to; i++) {
                assertEquals(model.get(i).element, table.element(i));
            }
        }
    }

    private Row addRow(SortTable table, Weight weight) {
        double score = SCORES[random.nextInt(SCORES.length)];
        var row = new Row(string(), score, random.nextInt(8) == 0 ? null : string());
        switch (weight) {
            case SCORE -> table.addByScore(row.element, score);
            case ELEMENT -> table.addByText(row.element, row.element);
            case TEXT -> table.addByText(row.element, row.text);
        }
        return row;
    }

    private static Comparator<Row> order(Weight weight) {
        return switch (weight) {
            case SCORE -> comparingDouble((Row row) -> row.score + 0.0).thenComparing(Row::element);
            case ELEMENT -> comparing(Row::element);
            case TEXT -> comparing(Row::text, nullsFirst(naturalOrder()));
        };
    }

    private Bytes string() {
        String suffix = random.nextBoolean() ? "" : "" + random.nextInt(30);
        return Bytes.of(PREFIXES[random.nextInt(PREFIXES.length)] + suffix);
    }
}
