package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.config.ShutdownOption;
import java.util.List;

/** A request to stop that comes from a signal or from the embedding API, and not from SHUTDOWN. */
public enum StopRequest {
    SIGTERM,
    SIGINT,
    CLOSE,
    /** The application will start another server on this one's data. */
    RESTART;

    List<ShutdownOption> options(Config config) {
        return config.get(
                this == SIGINT ? Settings.SHUTDOWN_ON_SIGINT : Settings.SHUTDOWN_ON_SIGTERM);
    }
}
