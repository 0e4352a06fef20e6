package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps user names and passwords out of the log, the slow log and MONITOR. */
public final class Redaction {
    private static final int MIGRATE_FIXED_WORDS = 6;
    private static final int ALL = Integer.MAX_VALUE;
    private static final List<String> SECRET_SETTINGS =
            List.of(
                    "requirepass",
                    "masterauth",
                    "masteruser",
                    "tls-key-file-pass",
                    "tls-client-key-file-pass");

    /** Counts the secrets that follow a word of a request. */
    private interface Rule {
        int secretsAfter(int index, Bytes word);
    }

    private Redaction() {}

    /** Tells whether a command takes secrets, or works with users or settings that have them. */
    static boolean handlesSecrets(Command command) {
        String name = command.name();
        return ruleOf(name) != null || name.startsWith("acl|") || name.startsWith("config|");
    }

    /**
     * Returns a command's words, with a placeholder for each that is secret. A keyword counts
     * wherever it stands, so that a malformed request hides too much and never too little.
     */
    public static List<Bytes> wordsOf(Call call) {
        List<Bytes> words = call.argsFrom(0);
        Rule rule = ruleOf(call.command().name());
        if (rule == null) {
            return words;
        }
        List<Bytes> shown = new ArrayList<>(words.size());
        int secretsLeft = 0;
        for (Bytes word : words) {
            int following = rule.secretsAfter(shown.size(), word);
            shown.add(secretsLeft > 0 ? Bytes.of("(redacted)") : word);
            secretsLeft = Math.max(secretsLeft - 1, following);
        }
        return shown;
    }

    private static @Nullable Rule ruleOf(String command) {
        return switch (command) {
            case "auth" -> (index, word) -> ALL;
            case "acl|setuser", "acl|getuser", "acl|deluser" ->
                    (index, unused) -> index > 0 ? ALL : 0;
            case "hello" -> (unused, word) -> word.is("auth") ? 2 : 0;
            case "migrate" -> Redaction::secretsOfMigrate;
            case "config|set" -> (unused, word) -> isSecretSetting(word) ? 1 : 0;
            // These quote another request.
            case "acl|dryrun", "command|getkeys", "command|getkeysandflags" ->
                    (unused, word) -> mayLeadToSecret(word) ? ALL : 0;
            default -> null;
        };
    }

    private static int secretsOfMigrate(int index, Bytes word) {
        if (index < MIGRATE_FIXED_WORDS) {
            return 0;
        }
        return word.is("auth") ? 1 : word.is("auth2") ? 2 : 0;
    }

    private static boolean mayLeadToSecret(Bytes word) {
        return Stream.of("auth", "auth2", "setuser").anyMatch(word::is) || isSecretSetting(word);
    }

    private static boolean isSecretSetting(Bytes word) {
        return SECRET_SETTINGS.stream().anyMatch(word::is);
    }
}
