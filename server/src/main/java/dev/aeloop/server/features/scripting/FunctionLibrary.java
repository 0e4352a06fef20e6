package dev.aeloop.server.features.scripting;

import dev.aeloop.lua.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A loaded library of functions.
 *
 * @param callbacks the functions' bodies, so that the memory limit counts what they reference
 */
record FunctionLibrary(String name, String source, List<Entry> functions, Table callbacks) {
    record Entry(Script script, @Nullable String description) {}

    static final String BAD_NAME =
            "Library names can only contain letters, numbers, or underscores(_) and must be at"
                    + " least one character long";

    /** Tells whether a name is valid for a library or a function. */
    static boolean isName(String name) {
        return name.matches("\\w++");
    }
}
