package dev.aeloop.lua;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Replays chunks whose outcomes were recorded from Lua 5.1. docs/testing.md has the format. */
class CasesTest {
    private static final Path RESOURCES = Path.of("src/test/resources");
    private static final int CHUNK = 1;
    private static final Pattern CASE =
            Pattern.compile(
                    "^> (.*+(?:\n  .*+)*+)(?:\n(?<outcome>[=!].*+))?",
                    Pattern.MULTILINE | Pattern.UNIX_LINES);

    @TestFactory
    Stream<DynamicTest> outcomesAreLuas() throws IOException {
        List<String> wanted = List.of(System.getProperty("aeloop.family", "").split(","));
        try (Stream<Path> files = Files.list(RESOURCES.resolve("cases"))) {
            return files
                    .filter(file -> wanted.contains("") || wanted.contains(family(file)))
                    .sorted()
                    .map(file -> DynamicTest.dynamicTest(family(file), () -> replay(file)))
                    .toList()
                    .stream();
        }
    }

    private static String family(Path file) {
        return file.getFileName().toString().replace(".txt", "");
    }

    private static void replay(Path file) throws IOException {
        String text = Files.readString(file, ISO_8859_1).replace("\r\n", "\n");
        if (Boolean.getBoolean("aeloop.record")) {
            text =
                    CASE.matcher(text)
                            .replaceAll(found ->
                                    Matcher.quoteReplacement(
                                            "> "
                                                    + found.group(CHUNK)
                                                    + "\n"
                                                    + record(chunk(found))));
            Files.writeString(file, text, ISO_8859_1);
        }
        assertThat(CASE.matcher(text).replaceAll("").lines())
                .as("lines that belong to no case")
                .allMatch(line -> line.isBlank() || line.startsWith("#"));
        var differences = new StringBuilder();
        Matcher found = CASE.matcher(text);
        while (found.find()) {
            String ours = Outcome.of(Outcome.newState(), chunk(found));
            if (!ours.equals(found.group("outcome"))) {
                differences.append("\n" + found.group() + "\nours: " + ours);
            }
        }
        assertThat(differences.isEmpty())
                .withFailMessage("%s differs:%s", file, differences)
                .isTrue();
    }

    private static String chunk(MatchResult found) {
        return found.group(CHUNK).replace("\n  ", "\n");
    }

    private static String record(String chunk) {
        try {
            Process lua =
                    new ProcessBuilder("lua5.1", RESOURCES.resolve("record.lua").toString())
                            .redirectErrorStream(true)
                            .start();
            try (OutputStream in = lua.getOutputStream()) {
                in.write(chunk.getBytes(ISO_8859_1));
            }
            try (InputStream out = lua.getInputStream()) {
                String outcome = new String(out.readAllBytes(), ISO_8859_1);
                assertThat(outcome).as(chunk).matches("[=!].*");
                return outcome;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
