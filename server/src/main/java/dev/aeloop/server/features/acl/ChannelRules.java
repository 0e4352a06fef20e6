package dev.aeloop.server.features.acl;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Glob;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.command.Command;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The channels that a selector allows. */
final class ChannelRules {
    private final Set<Bytes> patterns = new LinkedHashSet<>();
    private boolean all;

    ChannelRules(boolean all) {
        this.all = all;
    }

    ChannelRules(ChannelRules other) {
        patterns.addAll(other.patterns);
        all = other.all;
    }

    void reset(boolean toAll) {
        patterns.clear();
        all = toAll;
    }

    void add(String pattern) {
        if (all) {
            throw new RuleException(
                    "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid"
                            + " and does not have any effect. Try 'resetchannels' to start with an"
                            + " empty list of channels");
        }
        if (!RuleSyntax.isOneWord(pattern)) {
            throw RuleException.syntax();
        }
        patterns.add(Bytes.of(pattern));
    }

    boolean allowsAll() {
        return all;
    }

    boolean allowsChannel(Bytes channel) {
        return all || patterns.stream().anyMatch(pattern -> Glob.matches(pattern, channel, false));
    }

    /** Tells whether PSUBSCRIBE may use a pattern. It must equal an allowed pattern literally. */
    boolean allowsPattern(Bytes pattern) {
        return all || patterns.contains(pattern);
    }

    /** Returns the index of the first channel in a request that is not allowed, or 0. */
    int firstRefused(Command command, Request request) {
        int end =
                switch (command.name()) {
                    case "publish", "spublish" -> Math.min(2, request.count());
                    case "subscribe", "ssubscribe", "psubscribe" -> request.count();
                    default -> 0;
                };
        for (int i = 1; i < end; i++) {
            Bytes name = request.get(i);
            if (command.name().equals("psubscribe") ? !allowsPattern(name) : !allowsChannel(name)) {
                return i;
            }
        }
        return 0;
    }

    List<String> describe() {
        return all ? List.of("&*") : patterns.stream().map(pattern -> "&" + pattern).toList();
    }
}
