package dev.aeloop;

import dev.aeloop.core.Counters;
import dev.aeloop.core.FileEvents;
import dev.aeloop.core.Monitor;
import dev.aeloop.core.Owner;
import dev.aeloop.core.Reactor;
import dev.aeloop.core.ReactorHolder;
import dev.aeloop.poll.Poller;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One thread that waits for descriptors and timers, and serves them a tick at a time.
 *
 * <p>A tick runs, in order: the before-sleep hook, the flush of connections, one poll, the
 * after-sleep hook, file handlers, tasks and timers. Nothing written to a connection leaves before
 * a flush, so the before-sleep hook is the place to make a whole tick's work durable.
 *
 * <p><b>Threads.</b> A loop belongs to the thread that first ticks it; until then any one thread
 * may set it up. Only {@link #execute}, {@link #submit}, {@link #stop}, {@link #stats} and {@link
 * #backend} are for other threads, which otherwise get an {@link IllegalStateException}.
 *
 * <p><b>Closing.</b> A closed loop answers questions, and ignores {@link #stop}, {@link #close} and
 * cancellations. It rejects tasks, and all else throws {@link IllegalStateException}.
 *
 * <p><b>Futures.</b> Those that the library returns complete on the loop's thread, and their {@code
 * Async} stages run there by default. For that thread to wait for one is an error.
 *
 * <p><b>Failures.</b> An exception from a handler goes to the {@linkplain #onError error handler},
 * its descriptor is unwatched, its connection closed or its timer cancelled, and the tick goes on.
 * An exception from a hook, like any {@link Error}, ends the tick and {@link #run}.
 */
public final class EventLoop extends ReactorHolder implements Executor, AutoCloseable {
    /** Makes a tick serve descriptors, listeners and connections. */
    public static final int FILE_EVENTS = 1;

    /** Makes a tick serve timers. */
    public static final int TIME_EVENTS = 2;

    /** Makes a tick serve both. */
    public static final int ALL_EVENTS = FILE_EVENTS | TIME_EVENTS;

    /** Makes a tick serve only what is ready already. */
    public static final int DONT_WAIT = 4;

    /**
     * Makes a tick call the before-sleep hook. If there is one, a tick without this does not flush.
     */
    public static final int CALL_BEFORE_SLEEP = 8;

    /** Makes a tick call the after-sleep hook. */
    public static final int CALL_AFTER_SLEEP = 16;

    static final int DEFAULT_CAPACITY = 1024;

    private static final int FULL_TICK = ALL_EVENTS | CALL_BEFORE_SLEEP | CALL_AFTER_SLEEP;
    private static final Duration MAX_WAIT_FOR_WORKERS = Duration.ofSeconds(2);

    private final Backend backend;
    private final Owner owner;
    private final Counters counters = new Counters();
    private final Monitor monitor;
    private final FileEvents files;
    private final Timers timers;
    private final Mailbox mailbox;
    private final Workers workers;
    private final Reactor reactor;
    private @Nullable Runnable beforeSleep;
    private @Nullable Runnable afterSleep;
    private boolean dontWait;
    private int tickDepth;
    private boolean running;
    private boolean closeRequested;

    EventLoop(Backend backend, Driver driver, int capacity) {
        this.backend = backend;
        owner = new Owner(/* allowsVirtualThreads= */ !driver.transport().hasRawDescriptors());
        monitor = new Monitor(driver.poller(), counters);
        files = new FileEvents(driver.poller(), monitor);
        timers = new Timers(driver.poller(), owner, monitor, counters);
        mailbox = new Mailbox(driver.poller());
        workers = new Workers(this, monitor, driver.transport().hasRealTime());
        reactor = new Reactor(owner, driver.transport(), files, monitor);
        try {
            files.resize(capacity);
        } catch (RuntimeException | Error e) {
            reactor.close();
            throw e;
        }
    }

    /** Opens a loop on {@link Backend#AUTO}. */
    public static EventLoop open() throws IOException {
        return open(Backend.AUTO);
    }

    /**
     * Opens a loop on a back end.
     *
     * @throws UnsupportedOperationException if this JVM cannot use that back end
     */
    public static EventLoop open(Backend backend) throws IOException {
        return open(backend, DEFAULT_CAPACITY);
    }

    /**
     * Opens a loop with room for descriptors below {@code capacity}, which grows when it must.
     *
     * @throws UnsupportedOperationException if this JVM cannot use that back end
     * @throws IllegalArgumentException if the capacity is not from 1 to 2<sup>26</sup>
     */
    public static EventLoop open(Backend backend, int capacity) throws IOException {
        Backend chosen = backend.resolve();
        return new EventLoop(chosen, chosen.open(), capacity);
    }

    /**
     * Ticks until {@link #stop} is called or the thread is interrupted, and then runs the
     * before-sleep hook and a flush once more. It may be called again afterwards.
     *
     * @throws IllegalStateException if a handler calls it
     */
    public void run() {
        claim();
        if (running || tickDepth > 0) {
            throw new IllegalStateException("the loop is running already; a handler may call tick");
        }
        running = true;
        try {
            while (!mailbox.isStopRequested()) {
                tick(FULL_TICK);
            }
            runHook("before-sleep hook", beforeSleep);
            reactor.sockets().flush();
            reactor.transport().submit();
        } finally {
            running = false;
            mailbox.consumeStop();
            closeIfRequested();
        }
    }

    /**
     * Runs one tick, and returns how many descriptors and timers it served.
     *
     * <p>A handler may call this to keep the loop alive during long work. Such a nested tick runs
     * no task, and leaves out the descriptors and timers whose handlers are running.
     *
     * @param flags {@link #FILE_EVENTS}, {@link #TIME_EVENTS} or both, or else nothing happens; and
     *     any of {@link #DONT_WAIT}, {@link #CALL_BEFORE_SLEEP} and {@link #CALL_AFTER_SLEEP}
     * @throws IllegalArgumentException if {@code flags} has any other bit
     */
    public int tick(int flags) {
        if ((flags & ~(FULL_TICK | DONT_WAIT)) != 0) {
            throw new IllegalArgumentException("flags " + flags + " have unknown bits");
        }
        claim();
        if (!has(flags, ALL_EVENTS)) {
            return 0;
        }
        boolean nested = tickDepth > 0;
        monitor.beginTick(nested);
        tickDepth++;
        try {
            boolean waitsForTimers = has(flags, TIME_EVENTS) && !has(flags, DONT_WAIT);
            if (files.hasWatched() || reactor.sockets().hasOpenSockets() || waitsForTimers) {
                // 1. Before-sleep, then the flush. Output must not leave ahead of the hook, so a
                // tick that skips the hook skips the flush too.
                boolean flushes = beforeSleep == null || has(flags, CALL_BEFORE_SLEEP);
                if (flushes) {
                    runHook("before-sleep hook", beforeSleep);
                    reactor.sockets().flush();
                }
                timers.runFinalizers();

                // 2. The poll. It must not block if the flush ran handlers that wrote more.
                boolean wroteMore = flushes && reactor.sockets().hasUnflushedOutput();
                poll(wroteMore ? flags | DONT_WAIT : flags, nested);

                // 3. After-sleep.
                if (has(flags, CALL_AFTER_SLEEP)) {
                    runHook("after-sleep hook", afterSleep);
                }
            }

            // 4. The handlers of the descriptors that are ready.
            int fileCount = has(flags, FILE_EVENTS) ? files.dispatch() : 0;

            // 5. Tasks. Those that they queue wait for the next tick, so they cannot starve I/O.
            // A nested tick runs none, and only keeps TLS handshakes going.
            if (nested) {
                reactor.sockets().runNestedWork();
            }
            int taskCount = nested ? 0 : mailbox.taskCount();
            for (int i = 0; i < taskCount; i++) {
                monitor.runGuarded("task", mailbox.takeTask(), null);
            }

            // 6. The timers that are due.
            int timerCount = has(flags, TIME_EVENTS) ? timers.runDue() : 0;
            timers.runFinalizers();

            counters.countTick(fileCount, timerCount, taskCount);
            return fileCount + timerCount;
        } finally {
            tickDepth--;
            monitor.endTick();
            closeIfRequested();
        }
    }

    /** Chooses the timeout and polls. This follows before-sleep, which may add timers or work. */
    private void poll(int flags, boolean nested) {
        boolean keepEvents = has(flags, FILE_EVENTS);
        if (has(flags, DONT_WAIT) || dontWait || files.hasReady()) {
            files.poll(0, keepEvents);
            return;
        }
        mailbox.beginSleep(); // First, so that a task or stop that the checks miss wakes the poll.
        try {
            boolean hasWork = nested ? reactor.sockets().hasNestedWork() : mailbox.taskCount() > 0;
            boolean mustNotWait = hasWork || mailbox.isStopRequested();
            long timeoutNanos = has(flags, TIME_EVENTS) ? timers.nanosToFirst() : Poller.FOREVER;
            files.poll(mustNotWait ? 0 : timeoutNanos, keepEvents);
        } finally {
            mailbox.endSleep();
        }
    }

    private void runHook(String role, @Nullable Runnable hook) {
        if (hook != null) {
            monitor.run(role, hook, null);
        }
    }

    private static boolean has(int flags, int flag) {
        return (flags & flag) != 0;
    }

    private void claim() {
        reactor.checkUsable();
        owner.claim();
    }

    /** Makes {@link #run} return after the current tick, or at once if it is yet to be called. */
    public void stop() {
        mailbox.requestStop();
    }

    /**
     * Queues a task for the loop's thread. Every accepted task runs, in order: in a tick, or at the
     * latest when the loop closes.
     *
     * @throws java.util.concurrent.RejectedExecutionException if the loop is closed
     */
    @Override
    public void execute(Runnable task) {
        mailbox.add(Objects.requireNonNull(task, "task"));
    }

    /**
     * Is {@link #execute} for a task with a result. Its exception goes to the future, and not to
     * the error handler. Cancelling the future skips a task that has not started.
     */
    public <T extends @Nullable Object> CompletableFuture<T> submit(Callable<T> task) {
        Job<T> job = new Job<>(reactor.<T>newFuture(this), task);
        execute(job);
        return job.future;
    }

    /**
     * Runs blocking work on another thread, and completes the future on the loop's. Up to 64 pieces
     * of work run at once, and the rest wait in order. Cancelling the future skips work that has
     * not started. {@link #close} interrupts work, and completes every future.
     */
    public <T extends @Nullable Object> CompletableFuture<T> offload(Callable<T> work) {
        reactor.checkUsable();
        Job<T> job = new Job<>(reactor.<T>newFuture(this), work);
        workers.add(job);
        return job.future;
    }

    /** Runs {@code task} once, after {@code delay}. */
    public Timer after(Duration delay, Runnable task) {
        return schedule(delay, Timers.repeat(task, Timer.NO_MORE), null);
    }

    /** Runs {@code task} again and again, each time {@code period} after its last run has ended. */
    public Timer every(Duration period, Runnable task) {
        return schedule(period, Timers.repeat(task, Timers.toNanos(period)), null);
    }

    /**
     * Runs {@code handler} after {@code delay}, and again for as long as it asks to be.
     *
     * @param finalizer runs once the timer has ended for any reason: never during the handler, and
     *     before the loop next sleeps or as it closes
     */
    public Timer schedule(Duration delay, TimeHandler handler, @Nullable Runnable finalizer) {
        reactor.checkUsable();
        return timers.add(
                Timers.toNanos(delay), Objects.requireNonNull(handler, "handler"), finalizer);
    }

    /** Cancels the timer whose {@link Timer#id} returned {@code id}; false if it is not active. */
    public boolean cancelTimer(long id) {
        owner.check();
        return timers.cancel(id);
    }

    /** Reads the monotonic clock of the timers, which starts at 0 when the loop opens. */
    public long nanoTime() {
        owner.check();
        return timers.nowNanos();
    }

    /** Sets the hook that runs before the flush and the poll, or removes it. */
    public void beforeSleep(@Nullable Runnable hook) {
        reactor.checkUsable();
        beforeSleep = hook;
    }

    /** Sets the hook that runs after the poll and before any handler, or removes it. */
    public void afterSleep(@Nullable Runnable hook) {
        reactor.checkUsable();
        afterSleep = hook;
    }

    /** Sets what is told of handlers' exceptions. The default prints them to standard error. */
    public void onError(Consumer<Exception> handler) {
        reactor.checkUsable();
        monitor.setErrorHandler(Objects.requireNonNull(handler, "handler"));
    }

    /**
     * Keeps every poll from blocking while {@code dontWait} is true, starting with the next one.
     */
    public void setDontWait(boolean dontWait) {
        reactor.checkUsable();
        this.dontWait = dontWait;
    }

    /** Returns the bound below which descriptors can be watched without growing. */
    public int capacity() {
        owner.check();
        return files.capacity();
    }

    /**
     * Changes the capacity, and keeps every registration.
     *
     * @throws IllegalArgumentException if a watched descriptor would not fit
     */
    public void resize(int capacity) {
        reactor.checkUsable();
        files.resize(capacity);
    }

    /**
     * While {@code fixed} is true, refuses a descriptor outside the capacity instead of growing.
     */
    public void setCapacityFixed(boolean fixed) {
        reactor.checkUsable();
        files.setCapacityFixed(fixed);
    }

    /** Returns the back end in use, which is never {@link Backend#AUTO}. */
    public Backend backend() {
        return backend;
    }

    /** Returns the loop's statistics. */
    public LoopStats stats() {
        return new LoopStats(counters::read);
    }

    /**
     * From the next tick on, measures the times in {@link #stats}, and logs a warning that names
     * each handler which blocks the loop for {@code threshold} or longer. Null turns this off.
     */
    public void monitor(@Nullable Duration threshold) {
        reactor.checkUsable();
        if (threshold != null && threshold.compareTo(Duration.ZERO) <= 0) {
            throw new IllegalArgumentException("threshold " + threshold + " is not positive");
        }
        monitor.setThreshold(threshold == null ? Monitor.OFF : Timers.toNanos(threshold));
    }

    /**
     * Not part of the API.
     *
     * @hidden
     */
    @Override
    protected Reactor reactor() {
        reactor.checkUsable();
        return reactor;
    }

    /**
     * Runs the tasks that are left, ends {@linkplain #offload offloaded} work, closes the
     * listeners, connections and descriptors that the loop opened, and ends its timers. Output that
     * was not flushed is dropped.
     *
     * <p>From a handler, this stops the loop, which closes as its outermost tick or {@link #run}
     * returns. Once the loop's thread has ended, any thread may close it. Closing twice is
     * harmless.
     */
    @Override
    public void close() {
        owner.inherit();
        if (!closeRequested && !reactor.isClosed()) {
            closeRequested = true;
            stop();
            closeIfRequested();
        }
    }

    private void closeIfRequested() {
        if (!closeRequested || running || tickDepth > 0 || reactor.isClosed()) {
            return;
        }
        running = true; // A last task may tick, which must not begin a second closing.
        mailbox.close();
        try {
            while (mailbox.taskCount() > 0) {
                monitor.runGuarded("task", mailbox.takeTask(), null);
            }
        } finally {
            closeParts();
        }
    }

    private void closeParts() {
        try {
            workers.close(MAX_WAIT_FOR_WORKERS);
        } finally {
            try {
                reactor.close();
            } finally {
                timers.close();
            }
        }
    }
}
