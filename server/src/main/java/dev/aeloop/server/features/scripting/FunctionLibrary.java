package dev.aeloop.server.features.scripting;

import dev.aeloop.lua.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A loaded library of functions.
 *
 * @param callbacks the functions' bodies, through which what they hold on to is counted
 */
record FunctionLibrary(String name, String source, List<Entry> functions, Table callbacks) {
    record Entry(Script script, @Nullable String description) {}

    static final String BAD_NAME =
            "Library names can only contain letters, numbers, or underscores(_) and must be at"
                    + " least one character long";

    /** Functions' names follow the same rule. */
    static boolean isName(String name) {
        return name.matches("\\w++");
    }
}
