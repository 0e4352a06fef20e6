package dev.aeloop.server.base.log;

import dev.aeloop.server.base.config.LogLevel;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Logs through the application's own logging, where by default only warnings show. */
public final class SystemLoggerSink implements Log.Sink {
    @Override
    public void write(LogLevel level, String line, @Nullable Throwable cause) {
        Level systemLevel =
                switch (level) {
                    case DEBUG, VERBOSE -> Level.TRACE;
                    case NOTICE -> Level.DEBUG;
                    case WARNING, NOTHING -> cause == null ? Level.WARNING : Level.ERROR;
                };
        System.getLogger("dev.aeloop.server").log(systemLevel, line, cause);
    }
}
