package dev.aeloop.server.features.acl;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.AclPubSubDefault;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.config.UserLine;
import dev.aeloop.server.dispatch.command.CommandTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** All users, of whom one is always {@code default}. */
final class Users {
    private final Config config;
    private final CommandTable commands;
    private final Map<String, User> byName = new HashMap<>();

    Users(Config config, CommandTable commands) {
        this.config = config;
        this.commands = commands;
        put(builtInDefault());
    }

    @Nullable User named(String name) {
        return byName.get(name);
    }

    User defaultUser() {
        return requireNonNull(byName.get(User.DEFAULT));
    }

    /** Returns them in order of name. */
    List<User> all() {
        return List.copyOf(new TreeMap<>(byName).values());
    }

    void put(User user) {
        byName.put(user.name, user);
    }

    boolean remove(String name) {
        return byName.remove(name) != null;
    }

    void replaceAll(Collection<User> users) {
        byName.clear();
        put(builtInDefault());
        users.forEach(this::put);
    }

    /** Returns the default user as it is when nothing declares it. */
    User builtInDefault() {
        var user = new User(User.DEFAULT, true);
        for (String rule : List.of("on", "allkeys", "allcommands")) {
            apply(user, rule);
        }
        return withRequiredPassword(user);
    }

    /** Returns a copy whose one password is that of {@code requirepass}. */
    User withRequiredPassword(User user) {
        var copy = new User(user);
        String password = config.get(Settings.REQUIREPASS).bytes();
        copy.passwords.reset(true);
        if (!password.isEmpty()) {
            copy.passwords.add(Passwords.hash(password));
        }
        return copy;
    }

    /** Returns a copy of a user, or a new one, to apply rules to and then {@link #put}. */
    User copyOrCreate(String name) {
        RuleSyntax.checkName(name);
        User user = byName.get(name);
        return user == null ? new User(name, allChannels()) : new User(user);
    }

    void apply(User copy, String rule) {
        copy.apply(rule, commands, allChannels());
    }

    /**
     * Creates a user from its declaration. An error names the rule, unless that could be a
     * password.
     */
    User declare(UserLine line) {
        RuleSyntax.checkName(line.name());
        var user = new User(line.name(), allChannels());
        List<String> rules = RuleSyntax.joinSelectors(line.rules());
        for (int i = 0; i < rules.size(); i++) {
            String rule = rules.get(i);
            try {
                apply(user, rule);
            } catch (RuleException e) {
                // What follows a password may be the rest of one that has a space in it.
                boolean shown =
                        rule.matches("[-+~%&][!-~]*")
                                && (i == 0 || !rules.get(i - 1).startsWith(">"));
                throw new RuleException(
                        "Error in rule "
                                + (shown ? "'" + rule + "'" : i + 1)
                                + ": "
                                + e.getMessage());
            }
        }
        return user;
    }

    private boolean allChannels() {
        return config.get(Settings.ACL_PUBSUB_DEFAULT) == AclPubSubDefault.ALLCHANNELS;
    }
}
