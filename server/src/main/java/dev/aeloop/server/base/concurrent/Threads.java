package dev.aeloop.server.base.concurrent;

/** Makes threads, and waits for them. */
public final class Threads {
    private Threads() {}

    /** Returns a thread, not yet started, that does not keep the JVM alive. */
    public static Thread newDaemon(String name, Runnable body) {
        var thread = new Thread(body, name);
        thread.setDaemon(true);
        return thread;
    }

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
