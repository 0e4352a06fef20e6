package dev.aeloop.server.features.acl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.metadata.AclCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The syntax of ACL user names and rules. Each char is one byte. */
final class RuleSyntax {
    private static final String SEPARATORS = " \t\n\013\f\r\0";

    private RuleSyntax() {}

    /** Tells whether text would stay one word in a file, and so cannot add a rule or a line. */
    static boolean isOneWord(String text) {
        return text.chars().noneMatch(c -> SEPARATORS.indexOf(c) >= 0);
    }

    static void checkName(String name) {
        if (name.isEmpty()) {
            throw new RuleException("Usernames can't be empty");
        }
        if (!isOneWord(name)) {
            throw new RuleException("Usernames can't contain spaces or null characters");
        }
    }

    static List<String> split(String line) {
        return Stream.of(line.split("\\s+")).filter(word -> !word.isEmpty()).toList();
    }

    /**
     * Joins the words of each parenthesized selector into one rule. The last selector may be
     * unclosed.
     */
    static List<String> joinSelectors(List<String> words) {
        List<String> rules = new ArrayList<>();
        for (int from = 0, to; from < words.size(); from = to) {
            to = from + 1;
            while (words.get(from).startsWith("(")
                    && !words.get(to - 1).endsWith(")")
                    && to < words.size()) {
                to++;
            }
            rules.add(String.join(" ", words.subList(from, to)));
        }
        return rules;
    }

    static boolean isOpenSelector(String rule) {
        return rule.startsWith("(") && !rule.endsWith(")");
    }

    /** Changes ASCII letters only, so that the other bytes stay as they are. */
    static String lowerCase(String text) {
        byte[] bytes = text.getBytes(ISO_8859_1);
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) Bytes.toLowerCase(bytes[i]);
        }
        return new String(bytes, ISO_8859_1);
    }

    static Optional<AclCategory> category(String name) {
        String wanted = lowerCase(name);
        return Stream.of(AclCategory.values()).filter(c -> c.toString().equals(wanted)).findAny();
    }
}
