package dev.aeloop;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A min-heap of timers, ordered by deadline and then by id. Each node has four children and the
 * deadlines have an array of their own, so that a step down the heap reads one or two cache lines
 * and no timer.
 */
final class TimerHeap {
    private static final int ARITY = 4;
    private static final int MIN_CAPACITY = 64;

    private long[] deadlines = new long[MIN_CAPACITY];
    private @Nullable Timer[] timers = new Timer[MIN_CAPACITY];
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    long firstDeadlineNanos() {
        return deadlines[0];
    }

    Timer removeFirst() {
        Timer first = at(0);
        remove(first);
        return first;
    }

    void add(Timer timer) {
        if (size == timers.length) {
            resize(2 * size);
        }
        siftUp(size++, timer, timer.deadlineNanos);
    }

    /** Moves a timer whose deadline has changed. */
    void update(Timer timer) {
        settle(timer.place, timer, timer.deadlineNanos);
    }

    void remove(Timer timer) {
        Timer last = at(--size);
        timers[size] = null;
        if (last != timer) {
            settle(timer.place, last, deadlines[size]);
        }
    }

    /** Frees spare capacity. {@link #remove} does not, since repeating timers come right back. */
    void trim() {
        if (size < timers.length / 8 && timers.length > MIN_CAPACITY) {
            resize(Math.max(2 * size, MIN_CAPACITY));
        }
    }

    private void settle(int hole, Timer timer, long deadline) {
        if (hole > 0 && !precedes((hole - 1) / ARITY, timer, deadline)) {
            siftUp(hole, timer, deadline);
        } else {
            siftDown(hole, timer, deadline);
        }
    }

    private void siftUp(int hole, Timer timer, long deadline) {
        while (hole > 0) {
            int parent = (hole - 1) / ARITY;
            if (precedes(parent, timer, deadline)) {
                break;
            }
            put(hole, at(parent), deadlines[parent]);
            hole = parent;
        }
        put(hole, timer, deadline);
    }

    private void siftDown(int hole, Timer timer, long deadline) {
        while ((long) hole * ARITY + 1 < size) {
            int child = earliestChild(hole);
            if (!precedes(child, timer, deadline)) {
                break;
            }
            put(hole, at(child), deadlines[child]);
            hole = child;
        }
        put(hole, timer, deadline);
    }

    private int earliestChild(int parent) {
        int earliest = parent * ARITY + 1;
        int end = Math.min(earliest + ARITY, size);
        for (int child = earliest + 1; child < end; child++) {
            if (deadlines[child] < deadlines[earliest]
                    || (deadlines[child] == deadlines[earliest]
                            && at(child).id < at(earliest).id)) {
                earliest = child;
            }
        }
        return earliest;
    }

    private boolean precedes(int index, Timer timer, long deadline) {
        return deadlines[index] < deadline
                || (deadlines[index] == deadline && at(index).id < timer.id);
    }

    private void put(int index, Timer timer, long deadline) {
        timers[index] = timer;
        deadlines[index] = deadline;
        timer.place = index;
    }

    @SuppressWarnings("NullAway") // Every index below the size holds a timer.
    private Timer at(int index) {
        return timers[index];
    }

    private void resize(int capacity) {
        deadlines = Arrays.copyOf(deadlines, capacity);
        timers = Arrays.copyOf(timers, capacity);
    }
}
