package dev.aeloop.core;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/**
 * Computing that the loop hands to its workers, such as the steps of TLS handshakes. Only a few run
 * at once, so that a flood of them takes neither every core nor every worker. A nested tick runs no
 * tasks, and so would hear nothing from a worker: it does the errands itself.
 */
public final class HandshakeTasks {
    private static final int MAX_RUNNING = 4;

    /** Runs work on another thread, and completes the future on the loop. */
    public interface Workers {
        CompletableFuture<?> offload(Callable<?> work);
    }

    /** One piece of work, which runs once, on whichever thread gets to it first. */
    public static final class Task {
        private final Workers workers;
        private final FutureTask<?> task;
        private final Consumer<Future<?>> then;
        private volatile boolean started;

        /** {@code then} gets the outcome, on the loop. */
        public Task(Workers workers, Callable<?> work, Consumer<Future<?>> then) {
            this.workers = workers;
            this.then = then;
            task =
                    new FutureTask<>(() -> {
                        started = true;
                        return work.call();
                    });
        }
    }

    private final Set<Task> waiting = new LinkedHashSet<>();
    private final List<Task> running = new ArrayList<>();

    HandshakeTasks() {}

    public void add(Task errand) {
        waiting.add(errand);
        startWaiting();
    }

    /** Drops an errand if it is still waiting for its turn. */
    public void cancel(Task errand) {
        waiting.remove(errand);
    }

    /** Tells whether {@link #serve} has something to do. If not, a worker will wake the loop. */
    public boolean needsServing() {
        for (int i = 0; i < running.size(); i++) {
            if (!running.get(i).started || running.get(i).task.isDone()) {
                return true;
            }
        }
        return false;
    }

    /** Does the errands that no worker has started, and ends all that are done. */
    public void serve() {
        if (needsServing()) {
            for (Task errand : List.copyOf(running)) {
                errand.task.run();
                endIfDone(errand);
            }
        }
    }

    private void startWaiting() {
        while (running.size() < MAX_RUNNING && !waiting.isEmpty()) {
            Task errand = waiting.iterator().next();
            waiting.remove(errand);
            running.add(errand);
            var unused =
                    errand.workers
                            .offload(Executors.callable(errand.task))
                            .thenRun(() -> endIfDone(errand));
        }
    }

    private void endIfDone(Task errand) {
        if (errand.task.isDone() && running.remove(errand)) {
            errand.then.accept(errand.task);
            startWaiting();
        }
    }
}
