package dev.aeloop.server.host.embed;

import dev.aeloop.EventLoop;
import dev.aeloop.server.host.runtime.ServerInternals;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Does other threads' work on the server's, between commands or in the ticks nested in a busy
 * script. Each thread waits until whatever its work caused has been logged and sent to the clients.
 */
final class CrossThreadCalls {
    /** The first flush carries the work's own output, and the second that of tasks it queued. */
    private static final int FLUSHES = 2;

    /** Says that the server stopped before the work could run. */
    static final class Stopped extends IllegalStateException {
        private static final long serialVersionUID = 1;

        Stopped() {
            super("the server is not running");
        }
    }

    private static final class PendingCall {
        final Runnable work;
        final Runnable check;
        final CompletableFuture<@Nullable Throwable> outcome = new CompletableFuture<>();
        long flushesBefore;

        PendingCall(Runnable work, Runnable check) {
            this.work = work;
            this.check = check;
        }
    }

    private final ServerInternals parts;
    private final EventLoop loop;
    private final Queue<PendingCall> waiting = new ConcurrentLinkedQueue<>();
    private final Queue<PendingCall> done = new ArrayDeque<>();
    private long flushCount;
    private volatile boolean stopped;

    CrossThreadCalls(ServerInternals parts) {
        this.parts = parts;
        loop = parts.core().loop();
    }

    /** Is {@link #run(Runnable, Runnable)} with nothing to check. */
    void run(Runnable work) {
        run(work, () -> {});
    }

    /**
     * Waits for work, and throws what it throws. Any thread but the server's may ask.
     *
     * @param check runs on the server's thread too, once the log has had its chance
     */
    void run(Runnable work, Runnable check) {
        var errand = new PendingCall(work, check);
        waiting.add(errand);
        try {
            loop.execute(this::runWaiting);
        } catch (RejectedExecutionException e) {
            waiting.remove(errand);
            throw new Stopped();
        }
        Throwable failure = errand.outcome.join();
        if (failure instanceof Error error) {
            throw error;
        }
        if (failure != null) {
            throw (RuntimeException) failure;
        }
    }

    /** Tells whether no more work will run. Any thread may ask. */
    boolean hasStopped() {
        return stopped;
    }

    /** Has to run before each flush. */
    void beforeFlush() {
        while (!done.isEmpty() && flushCount - done.element().flushesBefore >= FLUSHES) {
            finish(done.remove());
        }
        if (parts.core().dispatcher().isBusy()) {
            runWaiting(); // A nested tick runs no task.
        } else if (!done.isEmpty()) {
            loop.execute(() -> {}); // Keeps the loop from sleeping.
        }
        flushCount++;
    }

    /** Says that the loop has had its last flush. */
    void end() {
        stopped = true;
        while (!done.isEmpty()) {
            finish(done.remove());
        }
    }

    private void runWaiting() {
        for (PendingCall errand = waiting.poll(); errand != null; errand = waiting.poll()) {
            try {
                if (stopped || parts.stopping().getAsBoolean()) {
                    stopped = true;
                    throw new Stopped();
                }
                parts.catchUp().run();
                parts.core().clock().update();
                errand.work.run();
                errand.flushesBefore = flushCount;
                done.add(errand);
            } catch (RuntimeException | Error failure) {
                errand.outcome.complete(failure);
            }
        }
    }

    private static void finish(PendingCall errand) {
        errand.check.run();
        errand.outcome.complete(null);
    }
}
