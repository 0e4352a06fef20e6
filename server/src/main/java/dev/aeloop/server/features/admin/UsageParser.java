package dev.aeloop.server.features.admin;

import dev.aeloop.server.features.admin.CommandArgument.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Reads a command's syntax as the manual writes it: {@code [optional]}, {@code <this|that>}, and
 * {@code key [key ...]} for one or more.
 */
final class UsageParser {
    private static final Pattern SYMBOL = Pattern.compile("[\\[\\]<>|]|[^\\[\\]<>| ]+");
    private static final List<String> ENDS_OF_SEQUENCE = List.of("]", ">", "|", "...");

    private final String syntax;
    private final Deque<String> symbols = new ArrayDeque<>();

    private UsageParser(String syntax) {
        this.syntax = syntax;
        SYMBOL.matcher(syntax).results().forEach(match -> symbols.add(match.group()));
    }

    static List<CommandArgument> parse(String syntax) {
        if (syntax.isEmpty()) {
            return List.of();
        }
        var parser = new UsageParser(syntax);
        List<List<CommandArgument>> choices = parser.choices();
        // A bar outside brackets would split the whole syntax, and not only its neighbours.
        parser.require(parser.symbols.isEmpty() && choices.size() == 1);
        return joinTokens(choices.get(0));
    }

    private List<List<CommandArgument>> choices() {
        List<List<CommandArgument>> choices = new ArrayList<>();
        do {
            List<CommandArgument> sequence = new ArrayList<>();
            while (!symbols.isEmpty() && !ENDS_OF_SEQUENCE.contains(symbols.peek())) {
                addNext(sequence);
            }
            require(!sequence.isEmpty());
            choices.add(sequence);
        } while (take("|"));
        return choices;
    }

    private void addNext(List<CommandArgument> sequence) {
        boolean optional = take("[");
        if (!optional && !take("<")) {
            sequence.add(CommandArgument.word(symbols.remove()));
            return;
        }
        List<List<CommandArgument>> choices = choices();
        boolean repeats = take("...");
        require(take(optional ? "]" : ">"));
        CommandArgument argument = repeats ? oneOf(choices).repeated() : oneOf(choices);
        int length = choices.size() == 1 ? choices.get(0).size() : 1;
        List<CommandArgument> last =
                sequence.subList(Math.max(sequence.size() - length, 0), sequence.size());
        if (repeats && !last.isEmpty() && oneOf(List.of(last)).equals(oneOf(choices))) {
            last.clear();
            sequence.add(argument);
        } else {
            sequence.add(optional ? argument.asOptional() : argument);
        }
    }

    private static CommandArgument oneOf(List<List<CommandArgument>> choices) {
        return CommandArgument.group(
                Kind.CHOICE,
                choices.stream()
                        .map(sequence -> CommandArgument.group(Kind.BLOCK, joinTokens(sequence)))
                        .toList());
    }

    /** Merges each keyword into the argument that it introduces. */
    private static List<CommandArgument> joinTokens(List<CommandArgument> sequence) {
        List<CommandArgument> joined = new ArrayList<>();
        for (CommandArgument argument : sequence) {
            boolean introduced =
                    !joined.isEmpty() && argument.follows(joined.get(joined.size() - 1));
            joined.add(
                    introduced
                            ? argument.withToken(joined.remove(joined.size() - 1).token())
                            : argument);
        }
        return joined;
    }

    private boolean take(String symbol) {
        boolean found = symbol.equals(symbols.peek());
        if (found) {
            symbols.remove();
        }
        return found;
    }

    private void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("Malformed usage: " + syntax);
        }
    }
}
