package dev.aeloop;

import dev.aeloop.core.Counters;
import dev.aeloop.core.HandlerMonitor;
import dev.aeloop.core.Owner;
import dev.aeloop.poll.Poller;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A loop's timers. Each waits in the heap, becomes due, runs, and is requeued or ends. */
final class Timers {
    private final Poller clock;
    private final Owner owner;
    private final HandlerMonitor monitor;
    private final Counters counters;
    private final long originNanos;
    private final TimerHeap heap = new TimerHeap();
    private final ArrayDeque<Timer> due = new ArrayDeque<>();
    private final ArrayDeque<Runnable> finalizers = new ArrayDeque<>();

    /** The timers by id. Only those whose id was asked for are here, so others cost nothing. */
    private final Map<Long, Timer> published = new HashMap<>();

    private long nextId;

    private record Repeat(Runnable wrapped, long periodNanos)
            implements TimeHandler, HandlerMonitor.Wrapper {
        @Override
        public long run() {
            wrapped.run();
            return periodNanos;
        }
    }

    Timers(Poller clock, Owner owner, HandlerMonitor monitor, Counters counters) {
        this.clock = clock;
        this.owner = owner;
        this.monitor = monitor;
        this.counters = counters;
        originNanos = clock.nanoTime();
    }

    /** Converts a delay. One that is too long saturates, and a negative one becomes 0. */
    static long toNanos(Duration delay) {
        return Math.max(TimeUnit.NANOSECONDS.convert(delay), 0);
    }

    /** Returns a handler that runs {@code task}, and always returns {@code periodNanos}. */
    static TimeHandler repeat(Runnable task, long periodNanos) {
        return new Repeat(Objects.requireNonNull(task, "task"), periodNanos);
    }

    /** Returns the time since the loop opened, so deadlines are positive and never wrap. */
    long nowNanos() {
        return clock.nanoTime() - originNanos;
    }

    private long deadlineAfter(long delayNanos) {
        long deadline = nowNanos() + delayNanos;
        return deadline < 0 ? Long.MAX_VALUE : deadline;
    }

    void checkThread() {
        owner.check();
    }

    Timer add(long delayNanos, TimeHandler handler, @Nullable Runnable finalizer) {
        Timer timer = new Timer(this, nextId++, handler, finalizer);
        timer.deadlineNanos = deadlineAfter(delayNanos);
        heap.add(timer);
        return timer;
    }

    void publish(Timer timer) {
        if (timer.isActive()) {
            published.put(timer.id, timer);
        }
    }

    boolean cancel(long id) {
        Timer timer = published.get(id);
        return timer != null && timer.cancel();
    }

    void reset(Timer timer, long delayNanos) {
        timer.deadlineNanos = deadlineAfter(delayNanos);
        switch (timer.place) {
            case Timer.DUE -> heap.add(timer);
            case Timer.RUNNING, Timer.RUNNING_AND_RESET -> timer.place = Timer.RUNNING_AND_RESET;
            default -> heap.update(timer);
        }
    }

    void cancel(Timer timer) {
        switch (timer.place) {
            case Timer.DUE -> end(timer);
            case Timer.RUNNING, Timer.RUNNING_AND_RESET ->
                    timer.place = Timer.RUNNING_AND_CANCELLED;
            default -> {
                heap.remove(timer);
                end(timer);
            }
        }
    }

    private void end(Timer timer) {
        timer.place = Timer.ENDED;
        timer.handler = null;
        if (timer.finalizer != null) {
            finalizers.add(timer.finalizer);
            timer.finalizer = null;
        }
        if (!published.isEmpty()) {
            published.remove(timer.id);
        }
    }

    /** Returns how long the loop may wait for the first timer that is not running. */
    long nanosToFirst() {
        while (!due.isEmpty()) {
            if (due.element().place == Timer.DUE) {
                return 0;
            }
            due.remove();
        }
        return heap.isEmpty()
                ? Poller.FOREVER
                : Math.max(heap.firstDeadlineNanos() - nowNanos(), 0);
    }

    /** Runs the timers that are due now, and returns their count. */
    int runDue() {
        // All are chosen before any runs, so that what a handler schedules waits for the next tick.
        long now = heap.isEmpty() ? 0 : nowNanos();
        while (!heap.isEmpty() && heap.firstDeadlineNanos() <= now) {
            Timer timer = heap.removeFirst();
            timer.place = Timer.DUE;
            due.add(timer);
        }
        int served = 0;
        while (!due.isEmpty()) {
            Timer timer = due.remove();
            if (timer.place == Timer.DUE) {
                run(timer);
                served++;
            }
        }
        heap.trim();
        return served;
    }

    private void run(Timer timer) {
        timer.place = Timer.RUNNING;
        long nextDelayNanos = Timer.NO_MORE;
        if (monitor.isTiming()) {
            counters.countLateness(nowNanos() - timer.deadlineNanos);
        }
        monitor.enter("handler", timer.handler, timer);
        try {
            nextDelayNanos = Objects.requireNonNull(timer.handler).run();
        } catch (Exception e) {
            timer.place = Timer.RUNNING_AND_CANCELLED;
            monitor.report(e);
        } finally {
            if (timer.place == Timer.RUNNING_AND_RESET) {
                heap.add(timer);
            } else if (timer.place == Timer.RUNNING && nextDelayNanos >= 0) {
                timer.deadlineNanos = deadlineAfter(nextDelayNanos);
                heap.add(timer);
            } else {
                end(timer);
            }
            monitor.leave();
        }
    }

    void runFinalizers() {
        while (!finalizers.isEmpty()) {
            monitor.runGuarded("finalizer", finalizers.remove(), null);
        }
    }

    void close() {
        while (!due.isEmpty()) {
            due.remove().cancel();
        }
        while (!heap.isEmpty()) {
            end(heap.removeFirst());
        }
        runFinalizers();
    }
}
