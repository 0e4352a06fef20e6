package dev.aeloop.server.host.embed;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The faults that are in force, oldest first. They outlast a restart, and any thread may ask. */
final class Rules {
    private final List<Rule> rules = new ArrayList<>();

    synchronized void add(Rule rule) {
        rules.add(rule);
    }

    synchronized void clear() {
        rules.clear();
    }

    synchronized boolean isEmpty() {
        return rules.isEmpty();
    }

    /** Returns what a request for a command meets, if anything, and counts it. */
    synchronized Rule.@Nullable Effect take(String command) {
        for (int i = 0; i < rules.size(); i++) {
            Rule rule = rules.get(i);
            if (rule.covers(command)) {
                if (rule.times() == 1) {
                    rules.remove(i);
                } else if (rule.times() != Rule.ALWAYS) {
                    rules.set(i, new Rule(rule.command(), rule.effect(), rule.times() - 1));
                }
                return rule.effect();
            }
        }
        return null;
    }
}
