package dev.aeloop;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A handler that the loop runs at a deadline, and never before it. Due timers run in order of
 * deadline, and in order of creation if those are equal.
 *
 * <p>Resetting and cancelling take O(log n) time and make no garbage. A timer is not thread-safe:
 * only the loop's thread may use it.
 */
public final class Timer {
    /** Returned by a {@link TimeHandler} to end its timer. Any negative number has that effect. */
    public static final long NO_MORE = -1;

    // The values of `place` for a timer that is not in the heap.
    static final int DUE = -1;
    static final int RUNNING = -2;
    static final int RUNNING_AND_RESET = -3;
    static final int RUNNING_AND_CANCELLED = -4;
    static final int ENDED = -5;

    final long id;
    @Nullable TimeHandler handler;
    @Nullable Runnable finalizer;
    long deadlineNanos;

    /** The timer's index in the heap, or one of the negative states above. */
    int place;

    private final Timers timers;

    Timer(Timers timers, long id, TimeHandler handler, @Nullable Runnable finalizer) {
        this.timers = timers;
        this.id = id;
        this.handler = handler;
        this.finalizer = finalizer;
    }

    /** Returns the id for {@link EventLoop#cancelTimer}. Ids count up, and are never reused. */
    public long id() {
        timers.publish(this);
        return id;
    }

    /** Tells whether the timer has neither been cancelled nor run for the last time. */
    public boolean isActive() {
        timers.checkThread();
        return place >= RUNNING_AND_RESET;
    }

    /**
     * Moves the next run to {@code delay} from now. Called from the timer's own handler, this
     * overrides what the handler returns.
     *
     * @return false, with no effect, if the timer is no longer active
     */
    public boolean reset(Duration delay) {
        if (!isActive()) {
            return false;
        }
        timers.reset(this, Timers.toNanos(delay));
        return true;
    }

    /**
     * Ends the timer at once. The timer's own handler may call this.
     *
     * @return false if it was no longer active
     */
    public boolean cancel() {
        if (!isActive()) {
            return false;
        }
        timers.cancel(this);
        return true;
    }

    @Override
    public String toString() {
        return "timer " + id;
    }
}
