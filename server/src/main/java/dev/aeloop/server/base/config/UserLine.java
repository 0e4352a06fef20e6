package dev.aeloop.server.base.config;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Words;
import java.util.List;
import java.util.stream.Stream;

/** A user's name and rules, as a file declares them. Each char is one byte. */
public record UserLine(String name, List<String> rules) implements RepeatedDirective {
    static List<UserLine> parse(List<Bytes> arguments) {
        if (arguments.isEmpty()) {
            throw new ConfigException("wrong number of arguments");
        }
        // As with any list, all of the words may come as one argument.
        List<String> words =
                arguments.size() == 1
                        ? List.of(arguments.get(0).toString().strip().split("\\s+"))
                        : arguments.stream().map(Bytes::toString).toList();
        return words.equals(List.of(""))
                ? List.of()
                : List.of(new UserLine(words.get(0), words.subList(1, words.size())));
    }

    static List<UserLine> merge(List<UserLine> earlier, List<UserLine> later) {
        for (UserLine line : later) {
            if (earlier.stream().anyMatch(other -> other.name.equals(line.name))) {
                throw new ConfigException("Duplicate " + line);
            }
        }
        return Stream.concat(earlier.stream(), later.stream()).toList();
    }

    @Override
    public List<String> words() {
        return Stream.concat(Stream.of("user", name), rules.stream()).toList();
    }

    /**
     * Leaves the rules out, and any that misplaced quotes have joined to the name: they may hold
     * passwords.
     */
    @Override
    public String toString() {
        return "user " + Words.quote(Bytes.of(name.replaceFirst("(?s)\\s.*", " ...")));
    }
}
