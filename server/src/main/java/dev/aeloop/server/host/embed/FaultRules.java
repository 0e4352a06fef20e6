package dev.aeloop.server.host.embed;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The faults that are in force, oldest first. They outlast a restart, and any thread may ask. */
final class FaultRules {
    private final List<FaultRule> rules = new ArrayList<>();

    synchronized void add(FaultRule rule) {
        rules.add(rule);
    }

    synchronized void clear() {
        rules.clear();
    }

    synchronized boolean isEmpty() {
        return rules.isEmpty();
    }

    /** Returns what a request for a command meets, if anything, and counts it. */
    synchronized FaultRule.@Nullable Effect take(String command) {
        for (int i = 0; i < rules.size(); i++) {
            FaultRule rule = rules.get(i);
            if (rule.covers(command)) {
                if (rule.times() == 1) {
                    rules.remove(i);
                } else if (rule.times() != FaultRule.ALWAYS) {
                    rules.set(i, new FaultRule(rule.command(), rule.effect(), rule.times() - 1));
                }
                return rule.effect();
            }
        }
        return null;
    }
}
