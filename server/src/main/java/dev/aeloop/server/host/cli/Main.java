package dev.aeloop.server.host.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.base.config.CommandLine;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.config.Supervisor;
import dev.aeloop.server.base.config.Version;
import dev.aeloop.server.base.log.LogFormat;
import dev.aeloop.server.durability.disk.DataFiles;
import dev.aeloop.server.durability.snapshot.LoadingState;
import dev.aeloop.server.host.runtime.Environment;
import dev.aeloop.server.host.runtime.LifecycleHooks;
import dev.aeloop.server.host.runtime.ServerInternals;
import dev.aeloop.server.host.runtime.ServerThread;
import dev.aeloop.server.net.tls.ServerNames;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs a server that has the process to itself. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        switch (args.length == 0 ? "" : args[0]) {
            case "--help", "-h" -> System.out.println(CommandLine.usage());
            case "--version", "-v" ->
                    System.out.println(
                            "aeloop-server "
                                    + Version.AELOOP
                                    + ", compatible with Redis server v="
                                    + Version.REDIS);
            default -> System.exit(serve(List.of(args)) ? 0 : 1);
        }
    }

    /** Runs the server to its end, and tells whether it started and then saved what it should. */
    private static boolean serve(List<String> args) {
        try {
            Config config = CommandLine.parse(args);
            boolean supervised =
                    config.get(Settings.SUPERVISED) != Supervisor.NO && Systemd.isWaiting();
            boolean daemon = Daemon.isWanted(config) && !supervised;
            if (daemon) {
                Daemon.prepare(config);
            } else if (Daemon.isDetached()) {
                Daemon.askForForeground(config, args);
                return true;
            } else if (config.get(Settings.DAEMONIZE)
                    && !config.get(Settings.LOGFILE).isEmpty()
                    && !supervised) {
                // Else nothing at all would tell a terminal why the prompt does not come back.
                complain("staying in the foreground; only the option --daemonize yes detaches");
            }
            hideSecrets(config);
            ServerNames.ignoreInThisJvm();
            ServerThread server = launch(config);
            server.awaitReady();
            if (daemon) {
                Daemon.sayReady();
            } else if (supervised) {
                tellSystemd();
            }
            return server.awaitEnd() && server.failureToSave().isEmpty();
        } catch (ConfigException e) {
            complain(String.valueOf(e.getMessage()));
            return false;
        } catch (IOException e) {
            complain(DataFiles.explain(e));
            return e instanceof LoadingState.Stopped;
        }
    }

    /** Sets up signals while the server makes its parts. It listens only once that is done. */
    private static ServerThread launch(Config config) throws IOException {
        var handlesSignals = new CompletableFuture<Boolean>();
        LifecycleHooks escort =
                new LifecycleHooks() {
                    @Override
                    public void beforeStart(ServerInternals parts) {
                        handlesSignals.join();
                    }
                };
        ServerThread server = ServerThread.launch(config, Environment.standalone(config), escort);
        Signals.handleFor(server);
        handlesSignals.complete(true);
        return server;
    }

    private static void hideSecrets(Config config) {
        try {
            ProcessTitle.hideSecrets(config);
        } catch (IOException e) {
            complain("other users can see the passwords in its options: " + DataFiles.explain(e));
        }
    }

    private static void tellSystemd() {
        try {
            Systemd.sayReady();
        } catch (IOException e) {
            complain("cannot tell systemd that the server is ready: " + e.getMessage());
        }
    }

    /** Writes UTF-8, as the log does: with no locale, the stream's own encoding is ASCII. */
    private static void complain(String message) {
        String line = "aeloop-server: " + LogFormat.sanitize(message) + System.lineSeparator();
        System.err.writeBytes(line.getBytes(UTF_8));
    }
}
