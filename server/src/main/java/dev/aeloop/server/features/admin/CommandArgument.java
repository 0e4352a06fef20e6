package dev.aeloop.server.features.admin;

import java.util.List;
import java.util.Locale;

/**
 * A part of a command's syntax, in the terms of COMMAND DOCS.
 *
 * @param token the keyword that introduces the argument, or that is the whole argument; empty if
 *     there is none
 * @param parts what a block or a choice is made of
 */
record CommandArgument(
        Kind kind,
        String name,
        String token,
        List<CommandArgument> parts,
        boolean optional,
        Repetition repetition) {
    enum Kind {
        VALUE,
        KEYWORD,
        BLOCK,
        CHOICE
    }

    enum Repetition {
        ONCE,
        WITHOUT_TOKEN,
        WITH_TOKEN
    }

    /**
     * Makes an argument from a word: a keyword if it has no lower-case letter, and otherwise a
     * value.
     */
    static CommandArgument word(String word) {
        return word.equals(word.toUpperCase(Locale.ROOT))
                ? plain(Kind.KEYWORD, word.toLowerCase(Locale.ROOT), word, List.of())
                : plain(Kind.VALUE, word, "", List.of());
    }

    /** Makes a block or a choice, unless there is only one part. */
    static CommandArgument group(Kind kind, List<CommandArgument> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        String name = parts.get(0).name + (kind == Kind.BLOCK ? "-block" : "-choice");
        return plain(kind, name, "", List.copyOf(parts));
    }

    private static CommandArgument plain(
            Kind kind, String name, String token, List<CommandArgument> parts) {
        return new CommandArgument(kind, name, token, parts, false, Repetition.ONCE);
    }

    CommandArgument asOptional() {
        return new CommandArgument(kind, name, token, parts, true, repetition);
    }

    CommandArgument repeated() {
        Repetition how = token.isEmpty() ? Repetition.WITHOUT_TOKEN : Repetition.WITH_TOKEN;
        return new CommandArgument(kind, name, token, parts, optional, how);
    }

    /** Tells whether a keyword that comes just before this is its token. */
    boolean follows(CommandArgument previous) {
        return previous.kind == Kind.KEYWORD && !previous.optional && token.isEmpty() && !optional;
    }

    CommandArgument withToken(String keyword) {
        return new CommandArgument(kind, name, keyword, parts, optional, repetition);
    }
}
