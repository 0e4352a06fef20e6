package dev.aeloop.server.features.acl;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Glob;
import dev.aeloop.server.dispatch.metadata.KeyUse;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The keys that a selector allows to be read or written. */
final class KeyRules {
    private static final int READ = 1;
    private static final int WRITE = 2;
    private static final int BOTH = READ | WRITE;
    private static final Bytes STAR = Bytes.of("*");

    private final Map<Bytes, Integer> patterns = new LinkedHashMap<>();
    private boolean all;

    KeyRules() {}

    KeyRules(KeyRules other) {
        patterns.putAll(other.patterns);
        all = other.all;
    }

    void reset(boolean toAll) {
        patterns.clear();
        all = toAll;
    }

    /** Applies {@code ~pattern}, or one with {@code %R}, {@code %W} or both before it. */
    void add(String rule) {
        if (all) {
            throw new RuleException(
                    "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and"
                            + " does not have any effect. Try 'resetkeys' to start with an empty"
                            + " list of patterns");
        }
        int tilde = rule.indexOf('~');
        String letters = tilde > 0 ? RuleSyntax.lowerCase(rule.substring(1, tilde)) : "rw";
        if (tilde < 0 || !letters.matches("[rw]+") || !RuleSyntax.isOneWord(rule)) {
            throw RuleException.syntax();
        }
        int rights = (letters.contains("r") ? READ : 0) | (letters.contains("w") ? WRITE : 0);
        patterns.merge(Bytes.of(rule.substring(tilde + 1)), rights, (old, more) -> old | more);
    }

    boolean allowsAll() {
        return all;
    }

    boolean readsAll() {
        return all || (patterns.getOrDefault(STAR, 0) & READ) != 0;
    }

    /** Tells whether a single pattern grants all the permissions that this use of the key needs. */
    boolean allows(Bytes key, KeyUse use) {
        int needed = (use.reads() ? READ : 0) | (use.writes() ? WRITE : 0);
        for (Map.Entry<Bytes, Integer> pattern : patterns.entrySet()) {
            if ((pattern.getValue() & needed) == needed
                    && Glob.matches(pattern.getKey(), key, false)) {
                return true;
            }
        }
        return all;
    }

    List<String> describe() {
        List<String> words = new ArrayList<>();
        patterns.forEach((pattern, rights) ->
                words.add((rights == BOTH ? "~" : rights == READ ? "%R~" : "%W~") + pattern));
        return all ? List.of("~*") : words;
    }

    /**
     * Returns rules that can be parsed again. {@link #describe} prints the pair {@code %R~*} and
     * {@code %W~*} as {@code ~*}, which no pattern may follow. It allows every key, so the others
     * are dropped here.
     */
    List<String> rules() {
        return patterns.getOrDefault(STAR, 0) == BOTH ? List.of("~*") : describe();
    }
}
