package dev.aeloop.server.base.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.LogLevel;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;

/** Writes the log to a stream, such as standard output, as UTF-8 whatever the locale. */
public final class StreamSink implements Log.Sink {
    private final Config config;
    private final PrintStream out;

    public StreamSink(Config config, PrintStream out) {
        this.config = config;
        this.out = out;
    }

    @Override
    public void write(LogLevel level, String line, @Nullable Throwable cause) {
        out.writeBytes(LogFormat.entry(config, level, line, cause).getBytes(UTF_8));
        out.flush();
    }
}
