package dev.aeloop.core;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A future whose asynchronous stages run on a loop, and which that loop refuses to wait for. */
final class LoopFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    private final Executor loop;
    private final Owner owner;

    LoopFuture(Executor loop, Owner owner) {
        this.loop = loop;
        this.owner = owner;
    }

    @Override
    public Executor defaultExecutor() {
        return loop;
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new LoopFuture<>(loop, owner);
    }

    @Override
    public T join() {
        refuseDeadlock();
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        refuseDeadlock();
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        refuseDeadlock();
        return super.get(timeout, unit);
    }

    private void refuseDeadlock() {
        if (!isDone() && owner.isCurrentThread()) {
            throw new IllegalStateException(
                    "the loop's thread cannot wait for a future that it has to complete;"
                            + " add a callback instead");
        }
    }
}
