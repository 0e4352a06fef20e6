package dev.aeloop.server.host.embed;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.time.ShiftedTime;
import dev.aeloop.server.durability.snapshot.MemorySnapshot;
import dev.aeloop.server.host.runtime.Environment;
import dev.aeloop.server.host.runtime.Escort;
import dev.aeloop.server.host.runtime.Parts;
import dev.aeloop.server.host.runtime.ServerThread;
import dev.aeloop.server.host.runtime.StopRequest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A server from one start to the next stop. */
final class Run {
    private final Companion companion;
    private final ServerThread thread;

    /** Does the part that belongs on the server's thread. */
    private static final class Companion implements Escort {
        private final ShiftedTime time;
        private final Rules rules;
        private @Nullable Parts parts;
        private @Nullable Controls controls;
        private List<Runnable> checkpoints = List.of();

        /** The data before the start, and again after the end. */
        private @Nullable MemorySnapshot data;

        private volatile boolean keepsData = true;

        Companion(ShiftedTime time, Rules rules, @Nullable MemorySnapshot data) {
            this.time = time;
            this.rules = rules;
            this.data = data;
        }

        @Override
        public void beforeStart(Parts started) {
            parts = started;
            controls = new Controls(started, time, rules);
            if (data != null) {
                started.persistence().inherit(data);
                data = null;
            }
        }

        @Override
        public void afterStart() {
            Parts started = requireNonNull(parts);
            checkpoints =
                    List.of(started.core().config().checkpoint(), started.access().checkpoint());
        }

        @Override
        public void afterRun() {
            requireNonNull(controls).end();
            if (keepsData) {
                data = requireNonNull(parts).persistence().bequeath();
            }
        }
    }

    /** Returns once the server is listening. */
    Run(Config config, ShiftedTime time, Rules rules, @Nullable MemorySnapshot data)
            throws IOException {
        companion = new Companion(time, rules, data);
        thread = ServerThread.start(config, Environment.inApplication(time), companion);
    }

    int port() {
        return thread.engine().port();
    }

    Controls controls() {
        return requireNonNull(companion.controls);
    }

    void reset() {
        controls().reset(companion.checkpoints);
    }

    void awaitEnd() {
        thread.awaitEnd();
    }

    /** Stops the server, and returns why it could not write its files, if it could not. */
    Optional<IOException> stop(boolean keepingData) {
        companion.keepsData = keepingData;
        return thread.stop(keepingData ? StopRequest.RESTART : StopRequest.CLOSE);
    }

    /** Returns the data of a server that has been stopped, keeping it. */
    MemorySnapshot data() throws IOException {
        if (companion.data == null) {
            throw new IOException("the data could not be kept; see the server's log");
        }
        return companion.data;
    }
}
