package dev.aeloop.server.host.embed;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.time.ShiftedTime;
import dev.aeloop.server.durability.snapshot.MemorySnapshot;
import dev.aeloop.server.host.runtime.Environment;
import dev.aeloop.server.host.runtime.LifecycleHooks;
import dev.aeloop.server.host.runtime.ServerInternals;
import dev.aeloop.server.host.runtime.ServerThread;
import dev.aeloop.server.host.runtime.StopRequest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One run of an embedded server, from a start to the next stop. */
final class EmbeddedServerRun {
    private final Hooks hooks;
    private final ServerThread thread;

    /**
     * Sets up the controls on the server's thread, and carries the data from one run to the next.
     */
    private static final class Hooks implements LifecycleHooks {
        private final ShiftedTime time;
        private final FaultRules rules;
        private @Nullable ServerInternals internals;
        private @Nullable ServerControls controls;
        private List<Runnable> checkpoints = List.of();

        /** The previous run's data until this one starts, and this run's data once it has ended. */
        private @Nullable MemorySnapshot data;

        private volatile boolean keepsData = true;

        Hooks(ShiftedTime time, FaultRules rules, @Nullable MemorySnapshot data) {
            this.time = time;
            this.rules = rules;
            this.data = data;
        }

        @Override
        public void beforeStart(ServerInternals started) {
            internals = started;
            controls = new ServerControls(started, time, rules);
            if (data != null) {
                started.persistence().loadFromMemory(data);
                data = null;
            }
        }

        @Override
        public void afterStart() {
            ServerInternals started = requireNonNull(internals);
            checkpoints =
                    List.of(started.core().config().checkpoint(), started.access().checkpoint());
        }

        @Override
        public void afterRun() {
            requireNonNull(controls).end();
            if (keepsData) {
                data = requireNonNull(internals).persistence().saveToMemory();
            }
        }
    }

    /** Starts a server, and returns once it is listening. */
    EmbeddedServerRun(
            Config config, ShiftedTime time, FaultRules rules, @Nullable MemorySnapshot data)
            throws IOException {
        hooks = new Hooks(time, rules, data);
        thread = ServerThread.start(config, Environment.inApplication(time), hooks);
    }

    int port() {
        return thread.engine().port();
    }

    ServerControls controls() {
        return requireNonNull(hooks.controls);
    }

    void reset() {
        controls().reset(hooks.checkpoints);
    }

    /** Waits for the server to stop, and returns the failure to write its files, if any. */
    Optional<IOException> awaitEnd() {
        thread.awaitEnd();
        return thread.failureToSave();
    }

    /** Asks the server to stop, without waiting. The request replaces any earlier one. */
    void stopSoon(StopRequest request) {
        hooks.keepsData = request == StopRequest.RESTART;
        thread.stopSoon(request);
    }

    /** Returns the data of a run that was stopped for a restart. */
    MemorySnapshot data() throws IOException {
        if (hooks.data == null) {
            throw new IOException("the data could not be kept; see the server's log");
        }
        return hooks.data;
    }
}
