package dev.aeloop.server.host.runtime;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.stats.OpenFiles;

/** Keeps {@code maxclients} within the limit on open files, and the loop large enough for it. */
final class OpenFilesLimit {
    /** Descriptors that the loop has room for besides the clients', such as listeners and files. */
    private static final int SPARE_DESCRIPTORS = 128;

    /**
     * The most clients that the loop is sized for in advance. Beyond that, it grows as they
     * connect.
     */
    private static final int MAX_RESERVED = 1 << 20;

    /**
     * The descriptors of a loop (its poller and its wake-up), or of a listener (its socket and,
     * under io_uring, its proxy).
     */
    private static final int PER_LOOP_OR_LISTENER = 2;

    private final EventLoop loop;
    private final Config config;
    private final Log log;
    private long openAtStart;
    private int acceptedClients;

    OpenFilesLimit(EventLoop loop, Config config, Log log) {
        this.loop = loop;
        this.config = config;
        this.log = log;
        config.onChange(Settings.MAXCLIENTS, this::onMaxClientsChange);
    }

    /** Lowers {@code maxclients} to what fits. Call it before any listener or I/O thread opens. */
    void reserve() {
        long limit = OpenFiles.limit();
        openAtStart = OpenFiles.count(0);
        long possible = possibleClients(limit);
        if (possible < 1) {
            throw new ConfigException(
                    "the limit of "
                            + limit
                            + " open files leaves none for a client, with "
                            + openAtStart
                            + " open already; raise 'ulimit -n'");
        }
        if (possible < config.get(Settings.MAXCLIENTS)) {
            log.warning(
                    "maxclients has been reduced to "
                            + possible
                            + ", to fit the limit of "
                            + limit
                            + " open files; raise 'ulimit -n' for more");
            config.put(Settings.MAXCLIENTS, (int) possible);
        }
        acceptedClients = config.get(Settings.MAXCLIENTS);
        loop.resize(descriptors());
    }

    /**
     * Refuses a {@code maxclients} that does not fit. A value no higher than an earlier one is
     * always accepted, so that a failed CONFIG SET can be rolled back.
     */
    private void onMaxClientsChange() {
        int wanted = config.get(Settings.MAXCLIENTS);
        if (wanted > acceptedClients) {
            long possible = possibleClients(OpenFiles.limit());
            if (possible < wanted) {
                throw new ConfigException(
                        "The operating system is not able to handle the specified number of clients, try with "
                                + possible);
            }
            acceptedClients = wanted;
        }
        loop.resize(Math.max(loop.capacity(), descriptors()));
    }

    private int descriptors() {
        return Math.min(config.get(Settings.MAXCLIENTS), MAX_RESERVED) + SPARE_DESCRIPTORS;
    }

    private long possibleClients(long limit) {
        int ports = config.get(Settings.TLS_CERT_FILE).isEmpty() ? 1 : 2;
        int listeners = ports * config.get(Settings.BIND).size() + 1;
        long own = (long) PER_LOOP_OR_LISTENER * (listeners + config.get(Settings.IO_THREADS));
        return limit - openAtStart - own - OpenFiles.margin(limit) - OpenFiles.reserve(limit);
    }
}
