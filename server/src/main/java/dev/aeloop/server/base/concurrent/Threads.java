package dev.aeloop.server.base.concurrent;

/** Waits for threads. */
public final class Threads {
    private Threads() {}

    /** Waits for a thread's end, and passes any interruption on only afterwards. */
    public static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
