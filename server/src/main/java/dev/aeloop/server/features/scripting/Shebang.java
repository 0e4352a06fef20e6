package dev.aeloop.server.features.scripting;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Words;
import dev.aeloop.server.dispatch.command.CommandException;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the {@code #!} line that a library must begin with, and a script may. */
final class Shebang {
    private Shebang() {}

    static boolean begins(Bytes source) {
        return source.length() >= 2 && source.at(0) == '#' && source.at(1) == '!';
    }

    /** Returns the source without its shebang. Line numbers are unchanged. */
    static String body(String source) {
        return source.startsWith("#!") ? source.substring(source.indexOf('\n')) : source;
    }

    /** Returns a script's flags, or null if it has no shebang. */
    static @Nullable Set<ScriptFlag> scriptFlags(Bytes source) {
        if (!begins(source)) {
            return null;
        }
        List<String> words =
                words(source, "Invalid script shebang", "Invalid engine in script shebang");
        if (!words.get(0).equals("#!lua")) {
            throw error("Unexpected engine in script shebang: " + words.get(0));
        }
        Set<ScriptFlag> flags = EnumSet.noneOf(ScriptFlag.class);
        for (String option : words.subList(1, words.size())) {
            if (!option.startsWith("flags=")) {
                throw error("Unknown lua shebang option: " + option);
            }
            String names = option.substring("flags=".length());
            for (String name : names.isEmpty() ? new String[0] : names.split(",", -1)) {
                ScriptFlag flag = ScriptFlag.named(name);
                if (flag == null) {
                    throw error("Unexpected flag in script shebang: " + name);
                }
                flags.add(flag);
            }
        }
        return flags;
    }

    static String libraryName(Bytes source) {
        if (!begins(source)) {
            throw error("Missing library metadata");
        }
        List<String> words = words(source, "Invalid library metadata", "Invalid library metadata");
        String name = null;
        for (String option : words.subList(1, words.size())) {
            if (!option.toLowerCase(Locale.ROOT).startsWith("name=")) {
                throw error("Invalid metadata value given: " + option);
            }
            if (name != null) {
                throw error("Invalid metadata value, name argument was given multiple times");
            }
            name = option.substring("name=".length());
        }
        if (name == null) {
            throw error("Library name was not given");
        }
        if (!FunctionLibrary.isName(name)) {
            throw error(FunctionLibrary.BAD_NAME);
        }
        if (!words.get(0).equalsIgnoreCase("#!lua")) {
            throw error("Engine '" + words.get(0).substring(2) + "' not found");
        }
        return name;
    }

    private static List<String> words(Bytes source, String ifEndless, String ifUnbalanced) {
        int end = 0;
        while (end < source.length() && source.at(end) != '\n') {
            end++;
        }
        if (end == source.length()) {
            throw error(ifEndless);
        }
        List<Bytes> words = Words.split(source.array(), source.offset(), source.offset() + end);
        if (words == null) {
            throw error(ifUnbalanced);
        }
        return words.stream().map(Bytes::toString).toList();
    }

    private static CommandException error(String text) {
        return new CommandException("ERR " + text);
    }
}
