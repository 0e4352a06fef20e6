package dev.aeloop.server.wire.commands;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.testing.Quoting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes random commands from the rules in a folder's files. See docs/testing.md. */
public final class Grammar {
    private static final Pattern TOKEN =
            Pattern.compile("\"(?:\\\\.|[^\"\\\\])*\"|[\\[\\]()|]|[^\\s\\[\\]()|\"]+");
    private static final Pattern DEFINITION = Pattern.compile("<([\\w-]+)> = (.+)");
    private static final Pattern PLACEHOLDER = Pattern.compile("<([\\w.:-]+)>");
    private static final Pattern RANGE = Pattern.compile("(-?\\d+)\\.\\.(-?\\d+)");
    private static final List<String> SEQUENCE_ENDS = List.of("|", "]", ")");
    private static final int MAX_REPEATS = 4;
    private static final int RARITY = 30;

    /** A prime, so that strides of any size visit every number below it before any comes again. */
    private static final int UNIQUE_BOUND = 1_000_003;

    private static final int UNIQUE_STRIDE = 618_034;

    private final RandomGenerator random;
    private final Map<String, Term> definitions = new HashMap<>();
    private final List<Rule> rules = new ArrayList<>();
    private int unique;

    /** The words of a command, and the marks that say how its replies are compared. */
    public record Command(List<String> words, List<List<String>> marks) {}

    private record Rule(Term term, List<List<String>> marks, Set<String> traits) {}

    private interface Term {
        void addWords(List<String> words);
    }

    /** Takes its placeholders from every file, and its commands from the chosen families. */
    public Grammar(String folder, RandomGenerator random) throws IOException {
        this.random = random;
        for (Path file : Families.allIn(folder)) {
            List<Rule> found = new ArrayList<>();
            String unfolded = Files.readString(file, US_ASCII).replaceAll("\\R +", " ");
            unfolded.lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .forEach(line -> addLine(line, found));
            if (Families.isChosen(file)) {
                rules.addAll(found);
            }
        }
    }

    public Command next() {
        Rule rule = pick(rules);
        while (rule.traits().contains("rarely") && random.nextInt(RARITY) > 0) {
            rule = pick(rules);
        }
        List<String> words = new ArrayList<>();
        rule.term().addWords(words);
        if (!rule.traits().contains("intact")) {
            spoilRarely(words);
        }
        return new Command(words, rule.marks());
    }

    /** Words never move: a count that became a lifetime would race with the clock. */
    private void spoilRarely(List<String> words) {
        switch (random.nextInt(RARITY)) {
            case 0 -> words.subList(1 + random.nextInt(words.size()), words.size()).clear();
            case 1 -> words.add("extra");
            case 2 -> words.replaceAll(Grammar::lowerCaseKeyword);
            default -> {}
        }
    }

    private static String lowerCaseKeyword(String word) {
        return word.matches("[A-Z]+") ? word.toLowerCase(Locale.ROOT) : word;
    }

    private void addLine(String line, List<Rule> found) {
        Matcher definition = DEFINITION.matcher(line);
        if (line.equals("| rarely") || line.equals("| intact")) {
            found.get(found.size() - 1).traits().add(line.substring(2));
        } else if (line.startsWith("| ")) {
            found.get(found.size() - 1).marks().add(Quoting.split(line.substring(2)));
        } else if (!definition.matches()) {
            found.add(new Rule(parse(line), new ArrayList<>(), new HashSet<>()));
        } else if (definitions.put(definition.group(1), parse(definition.group(2))) != null) {
            throw new IllegalArgumentException("defined twice: " + line);
        }
    }

    private Term parse(String text) {
        Deque<String> tokens = new ArrayDeque<>();
        TOKEN.matcher(text).results().forEach(token -> tokens.add(token.group()));
        tokens.add(")");
        try {
            Term term = parseChoice(tokens, ")");
            if (!tokens.isEmpty()) {
                throw new NoSuchElementException("(");
            }
            return term;
        } catch (NoSuchElementException e) {
            throw new IllegalArgumentException("unbalanced brackets: " + text, e);
        }
    }

    private Term parseChoice(Deque<String> tokens, String closing) {
        List<Term> choices = new ArrayList<>();
        String end;
        do {
            choices.add(parseSequence(tokens));
            end = tokens.remove();
        } while (end.equals("|"));
        if (!end.equals(closing)) {
            throw new NoSuchElementException(closing);
        }
        return words -> pick(choices).addWords(words);
    }

    private Term parseSequence(Deque<String> tokens) {
        List<Term> terms = new ArrayList<>();
        while (!SEQUENCE_ENDS.contains(tokens.element())) {
            String token = tokens.remove();
            terms.add(
                    switch (token) {
                        case "(" -> parseChoice(tokens, ")");
                        case "[" -> repeated(parseChoice(tokens, "]"), 0, 1);
                        case "..." -> repeated(terms.remove(terms.size() - 1), 1, MAX_REPEATS);
                        default -> parseWord(token);
                    });
        }
        return words -> terms.forEach(term -> term.addWords(words));
    }

    private Term repeated(Term term, int least, int most) {
        return words -> {
            for (int left = random.nextInt(least, most + 1); left > 0; left--) {
                term.addWords(words);
            }
        };
    }

    private Term parseWord(String token) {
        if (token.endsWith("...")) {
            return repeated(parseWord(token.substring(0, token.length() - 3)), 1, MAX_REPEATS);
        }
        Matcher whole = PLACEHOLDER.matcher(token);
        if (whole.matches()) {
            return words -> words.addAll(expand(whole.group(1)));
        }
        String word = Quoting.split(token).get(0);
        return words ->
                words.add(PLACEHOLDER.matcher(word).replaceAll(name -> splice(name.group(1))));
    }

    private String splice(String name) {
        return Matcher.quoteReplacement(String.join("", expand(name)));
    }

    private List<String> expand(String name) {
        Matcher range = RANGE.matcher(name);
        if (range.matches()) {
            long least = Long.parseLong(range.group(1));
            return List.of("" + random.nextLong(least, Long.parseLong(range.group(2)) + 1));
        }
        if (name.startsWith("bytes:")) {
            int most = Integer.parseInt(name.replace("bytes:", ""));
            byte[] bytes = new byte[random.nextInt(most + 1)];
            random.nextBytes(bytes);
            return List.of(new String(bytes, ISO_8859_1));
        }
        if (name.equals("unique")) {
            unique = (unique + UNIQUE_STRIDE) % UNIQUE_BOUND;
            return List.of("" + (unique + 1));
        }
        List<String> words = new ArrayList<>();
        requireNonNull(definitions.get(name), "never defined: " + name).addWords(words);
        return words;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
