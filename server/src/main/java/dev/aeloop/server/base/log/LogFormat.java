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

/** Formats log lines as Redis does, so that log collectors can parse them. */
public final class LogFormat {
    /**
     * A holder class, so that a server that logs to {@link System.Logger} never loads the
     * formatter.
     */
    private static final class Dates {
        static final DateTimeFormatter FORMAT =
                DateTimeFormatter.ofPattern("dd MMM yyyy HH:mm:ss.SSS", Locale.US);
    }

    private LogFormat() {}

    /**
     * Replaces control and formatting characters with spaces, so that a client's text cannot forge
     * a line, send terminal escapes or reorder text.
     */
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
