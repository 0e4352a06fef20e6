package dev.aeloop.server.base.config;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A {@code save} rule: take a snapshot once this many seconds have passed and this many changes
 * have been made.
 */
public record SavePoint(long seconds, long changes) {
    static final List<SavePoint> DEFAULTS =
            List.of(new SavePoint(3600, 1), new SavePoint(300, 100), new SavePoint(60, 10_000));

    static List<SavePoint> parse(List<String> words) {
        List<SavePoint> points = new ArrayList<>();
        for (int i = 0; i < words.size(); i += 2) {
            points.add(new SavePoint(number(words, i, 1), number(words, i + 1, 0)));
        }
        return List.copyOf(points);
    }

    /** Adds a later directive's points, unless it has none and so cancels the earlier ones. */
    static List<SavePoint> merge(List<SavePoint> earlier, List<SavePoint> later) {
        return later.isEmpty() ? later : Stream.concat(earlier.stream(), later.stream()).toList();
    }

    private static long number(List<String> words, int index, long min) {
        Bytes word = Bytes.of(index < words.size() ? words.get(index) : "");
        if (!Integers.isLong(word) || Integers.parse(word) < min) {
            throw new ConfigException("Invalid save parameters");
        }
        return Integers.parse(word);
    }

    @Override
    public String toString() {
        return seconds + " " + changes;
    }
}
