package dev.aeloop.server.features.scripting;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What EVAL or FCALL runs.
 *
 * @param name a script's SHA-1, or a function's name
 * @param flags null for a script with no shebang, whose commands are checked one by one
 */
record Script(String name, Object body, @Nullable Set<ScriptFlag> flags, Kind kind) {
    enum Kind {
        SCRIPT,
        FUNCTION
    }

    boolean declares(ScriptFlag flag) {
        return flags != null && flags.contains(flag);
    }
}
