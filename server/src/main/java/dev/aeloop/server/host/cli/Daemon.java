package dev.aeloop.server.host.cli;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The server's side of {@code --daemonize yes}. A JVM cannot fork, so bin/aeloop-server starts it
 * in the background and reads its standard error to the end. The last line tells it the outcome.
 */
final class Daemon {
    private static final String READY = "aeloop:ready";
    private static final String FOREGROUND = "aeloop:foreground";
    private static final String DEFAULT_PIDFILE = "/var/run/redis.pid";

    private Daemon() {}

    /** Tells whether the launcher has put this process in the background, and waits for it. */
    static boolean isDetached() {
        return Boolean.getBoolean("aeloop.detached");
    }

    /**
     * Tells whether {@code --daemonize yes} was on the command line. The directive in a file is
     * ignored, since packaged files have it even where the service manager needs a foreground
     * process.
     */
    static boolean isWanted(Config config) {
        return config.get(Settings.DAEMONIZE) && config.wasOption(Settings.DAEMONIZE);
    }

    /** Checks that the server can run in the background, and gives it Redis's default pidfile. */
    static void prepare(Config config) {
        if (!isDetached()) {
            throw config.errorAt(
                    Settings.DAEMONIZE,
                    "a JVM cannot put itself in the background; use bin/aeloop-server, or end the"
                            + " command with &");
        }
        if (config.wantsSyslog() && config.get(Settings.LOGFILE).isEmpty()) {
            throw config.errorAt(
                    Settings.DAEMONIZE,
                    "this server cannot write to syslog, so the log would be lost; name a logfile");
        }
        if (config.get(Settings.PIDFILE).isEmpty()) {
            config.put(Settings.PIDFILE, DEFAULT_PIDFILE);
        }
    }

    /** Tells the launcher to start the server again in the foreground, as the settings require. */
    static void askForForeground(Config config, List<String> args) {
        Path file = config.file();
        if (args.contains("-") || (file != null && !Files.isRegularFile(file))) {
            throw config.errorAt(
                    Settings.DAEMONIZE,
                    "the server has to stay in the foreground, and cannot read its directives from a"
                            + " pipe again; leave out --daemonize yes");
        }
        System.err.println(FOREGROUND);
    }

    /**
     * Tells the launcher that the server is ready, so that it exits. The JDK redirects a closed
     * standard stream to /dev/null.
     */
    static void sayReady() throws IOException {
        System.in.close();
        System.err.println(READY);
        System.err.close();
    }
}
