package dev.aeloop.server.features.scripting;

import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a script declares about itself, in the order in which FUNCTION LIST gives it. */
enum ScriptFlag {
    NO_WRITES,
    ALLOW_OOM,
    ALLOW_STALE,
    NO_CLUSTER,
    ALLOW_CROSS_SLOT_KEYS;

    static @Nullable ScriptFlag named(String name) {
        return Stream.of(values()).filter(f -> f.toString().equals(name)).findAny().orElse(null);
    }

    /**
     * Returns the command flags to check for a script that declares these flags. They replace those
     * of EVAL or FCALL.
     */
    static Set<CommandFlag> asCommandFlags(Set<ScriptFlag> declared, Command command) {
        Set<CommandFlag> flags = EnumSet.copyOf(command.flags());
        flags.remove(CommandFlag.MAY_REPLICATE);
        if (!declared.contains(ALLOW_STALE)) {
            flags.remove(CommandFlag.STALE);
        }
        if (!declared.contains(NO_WRITES)) {
            flags.add(CommandFlag.WRITE);
            if (!declared.contains(ALLOW_OOM)) {
                flags.add(CommandFlag.DENYOOM);
            }
        }
        return flags;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
