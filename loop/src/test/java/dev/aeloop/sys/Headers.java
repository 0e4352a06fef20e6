package dev.aeloop.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What a platform's C headers say, as recorded in the tables beside this class. */
record Headers(Map<String, Integer> facts) {
    private static final Map<Platform, Headers> ALL = load("headers.txt", "illumos.txt");

    static Headers of(Platform platform) {
        return ALL.get(platform);
    }

    boolean has(String name) {
        return facts.containsKey(name);
    }

    int get(String name) {
        return Objects.requireNonNull(facts.get(name), name);
    }

    private static Map<Platform, Headers> load(String... tables) {
        Map<Platform, Headers> all = new EnumMap<>(Platform.class);
        for (String table : tables) {
            String[] columns = {};
            for (String line : lines(table)) {
                String[] cells = line.split(" +");
                if (cells[0].equals("#name")) {
                    columns = cells;
                }
                for (int i = 1; i < cells.length && !line.startsWith("#"); i++) {
                    if (!cells[i].equals("-")) {
                        Platform platform = Platform.valueOf(columns[i]);
                        all.computeIfAbsent(platform, unused -> new Headers(new HashMap<>()))
                                .facts
                                .put(cells[0], Integer.decode(cells[i]));
                    }
                }
            }
        }
        return all;
    }

    private static List<String> lines(String table) {
        try (InputStream in = Headers.class.getResourceAsStream(table)) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
