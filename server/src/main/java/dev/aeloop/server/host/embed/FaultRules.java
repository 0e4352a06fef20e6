package dev.aeloop.server.host.embed;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The active faults, oldest first. They survive a restart. It is thread-safe. */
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

    /**
     * Returns the effect of the oldest fault on a command, or null, and uses up one of that fault's
     * times.
     */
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
