package dev.aeloop.server.base.log;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.LogLevel;
import dev.aeloop.server.base.config.Settings;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The form that Redis's log has, which log collectors know how to read. */
public final class LogFormat {
    /** Is loaded only by a server that writes its own log. */
    private static final class Dates {
        static final DateTimeFormatter FORMAT =
                DateTimeFormatter.ofPattern("dd MMM yyyy HH:mm:ss.SSS", Locale.US);
    }

    private LogFormat() {}

    /** Keeps a client's text from starting a line, steering a terminal or reordering the words. */
    public static String sanitize(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", " ");
    }

    /** Returns a whole entry, with its line end. The lines of a stack trace are indented. */
    static String entry(Config config, LogLevel level, String line, @Nullable Throwable cause) {
        char mark =
                switch (level) {
                    case DEBUG -> '.';
                    case VERBOSE -> '-';
                    case NOTICE -> '*';
                    case WARNING, NOTHING -> '#';
                };
        String date = Dates.FORMAT.format(Instant.now().atZone(ZoneId.systemDefault()));
        String role = config.get(Settings.REPLICAOF).isPresent() ? ":S " : ":M ";
        String first = ProcessHandle.current().pid() + role + date + " " + mark + " " + line;
        var trace = new StringWriter();
        if (cause != null) {
            cause.printStackTrace(new PrintWriter(trace));
        }
        return first + "\n" + trace.toString().indent(4);
    }
}
