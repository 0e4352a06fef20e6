package dev.aeloop.server.base.concurrent;

import java.io.InterruptedIOException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/**
 * Lets one other thread work on the data of a loop, which waits between two tasks for as long as
 * that thread holds the lock. So a job that blocks for input can be done in slices, on a stack of
 * its own, with no data shared between running threads.
 */
public final class LoopLock {
    private final Executor loop;
    private final Semaphore granted = new Semaphore(0);
    private final Semaphore returned = new Semaphore(0);
    private volatile boolean closed;
    private boolean held;

    public LoopLock(Executor loop) {
        this.loop = loop;
    }

    /**
     * Waits until the loop has stopped for this thread. If it throws, the loop is waiting in {@link
     * #close}, so the thread may still clean up.
     */
    public void lock() throws InterruptedIOException {
        try {
            if (closed) {
                throw new InterruptedException();
            }
            loop.execute(this::lend);
            granted.acquire();
            held = true;
        } catch (InterruptedException e) {
            throw new InterruptedIOException("it was cancelled");
        }
    }

    /** Lets the loop go on, if this thread holds the lock. */
    public void unlock() {
        if (held) {
            held = false;
            returned.release();
        }
    }

    /** Interrupts the thread that uses the lock, and waits for its end. Call on the loop. */
    public void close(Thread user) {
        closed = true;
        user.interrupt();
        Threads.join(user);
    }

    private void lend() {
        if (!closed) {
            granted.release();
            returned.acquireUninterruptibly();
        }
    }
}
