package dev.aeloop;

import dev.aeloop.core.Monitor;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A user's work and its future. The work may run on any thread, but the loop tells the outcome. */
final class Job<T extends @Nullable Object> implements Runnable, Monitor.Wrapper {
    final CompletableFuture<T> future;
    private final Callable<T> work;
    private volatile @Nullable Runnable outcome;

    Job(CompletableFuture<T> future, Callable<T> work) {
        this.work = Objects.requireNonNull(work, "work");
        this.future = future;
    }

    /** Does both steps, for work that belongs on the loop. */
    @Override
    public void run() {
        Throwable failure = compute();
        deliver();
        if (failure instanceof Error error) {
            throw error;
        }
    }

    /** Does the work, unless nobody wants it any more. Returns what it threw. */
    @Nullable Throwable compute() {
        if (future.isDone()) {
            outcome = () -> {};
            return null;
        }
        try {
            T result = work.call();
            outcome = () -> future.complete(result);
            return null;
        } catch (Throwable failure) {
            outcome = () -> future.completeExceptionally(failure);
            return failure;
        }
    }

    /** Completes the future. Returns false, and does nothing, if the work has not ended. */
    boolean deliver() {
        Runnable known = outcome;
        if (known != null) {
            known.run();
        }
        return known != null;
    }

    @Override
    public Object wrapped() {
        return work;
    }
}
