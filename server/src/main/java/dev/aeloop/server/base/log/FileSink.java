package dev.aeloop.server.base.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.FileNames;
import dev.aeloop.server.base.config.LogLevel;
import dev.aeloop.server.base.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Appends the log to {@code logfile}. It opens the file for each line, so rotation needs no signal.
 */
public final class FileSink implements Log.Sink {
    private final Config config;
    private final Path file;
    private final Log.Sink fallback;

    private FileSink(Config config, Path file, Log.Sink fallback) {
        this.config = config;
        this.file = file;
        this.fallback = fallback;
    }

    /**
     * Returns a sink for {@code logfile}, or {@code usual} if there is none. Lines that cannot be
     * written to the file, as on a full disk or with no descriptor left, also go to {@code usual}.
     */
    public static Log.Sink orElse(Config config, Log.Sink usual) {
        Path file = config.path(Settings.LOGFILE).orElse(null);
        if (file == null) {
            return usual;
        }
        var sink = new FileSink(config, file, usual);
        try {
            sink.append("");
        } catch (IOException e) {
            throw config.errorAt(
                    Settings.LOGFILE,
                    "cannot write " + FileNames.text(file) + ": " + ConfigException.reason(e));
        }
        return sink;
    }

    @Override
    public void write(LogLevel level, String line, @Nullable Throwable cause) {
        try {
            append(LogFormat.entry(config, level, line, cause));
        } catch (IOException e) {
            fallback.write(level, line, cause);
        }
    }

    private void append(String text) throws IOException {
        Files.write(file, text.getBytes(UTF_8), CREATE, APPEND);
    }
}
