package dev.aeloop.server.wire.commands;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.aeloop.server.testing.Backwards;
import dev.aeloop.server.testing.Quoting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file of commands and their replies, in the format that docs/testing.md describes.
 *
 * @param lines the file as it was read
 */
record Transcript(Path file, List<String> lines, List<Case> cases) {
    private static final Pattern STEP = Pattern.compile("(\\w*)(?:(>>?) (.+)|<)");

    record Case(String name, List<Step> steps) {}

    /**
     * One command, one reply, or one of each.
     *
     * @param line the index of the step's first line, which its marks and then its reply follow
     * @param command empty for a step that only reads
     */
    record Step(
            int line,
            String connection,
            List<String> command,
            boolean reads,
            List<List<String>> marks,
            List<String> replyLines) {

        String reply() {
            return String.join("\n", replyLines);
        }
    }

    static Transcript read(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file, US_ASCII);
        List<Case> cases = new ArrayList<>();
        for (int at = 0; at < lines.size(); at++) {
            String line = lines.get(at);
            if (line.startsWith("== ")) {
                cases.add(new Case(line.substring(3), new ArrayList<>()));
            } else if (!line.isEmpty() && !line.startsWith("#")) {
                if (cases.isEmpty() || !addLine(cases.get(cases.size() - 1).steps(), at, line)) {
                    throw new IOException(file + ":" + (at + 1) + ": out of place: " + line);
                }
            }
        }
        return new Transcript(file, lines, cases);
    }

    /** Rewrites the file with these replies, keeping all else as its author wrote it. */
    void write(Map<Step, String> replies) throws IOException {
        List<String> written = new ArrayList<>(lines);
        List<Step> steps = cases.stream().flatMap(each -> each.steps().stream()).toList();
        for (Step step : Backwards.of(steps)) {
            int from = step.line() + 1 + step.marks().size();
            List<String> reply = written.subList(from, from + step.replyLines().size());
            reply.clear();
            reply.addAll(replies.get(step).lines().toList());
        }
        Files.writeString(file, String.join("\n", written) + "\n", US_ASCII);
    }

    private static boolean addLine(List<Step> steps, int at, String line) {
        Matcher head = STEP.matcher(line);
        if (head.matches()) {
            List<String> command = head.group(3) == null ? List.of() : Quoting.split(head.group(3));
            boolean reads = !">>".equals(head.group(2));
            return steps.add(
                    new Step(
                            at,
                            head.group(1),
                            command,
                            reads,
                            new ArrayList<>(),
                            new ArrayList<>()));
        }
        if (steps.isEmpty()) {
            return false;
        }
        Step step = steps.get(steps.size() - 1);
        if (at != step.line() + 1 + step.marks().size() + step.replyLines().size()) {
            return false;
        }
        if (line.startsWith("| ")) {
            return step.replyLines().isEmpty()
                    && step.marks().add(Quoting.split(line.substring(2)));
        }
        return step.replyLines().add(line);
    }
}
