package dev.aeloop.sim;

import dev.aeloop.poll.Mask;
import dev.aeloop.poll.Poller;
import dev.aeloop.transport.Transport;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The virtual clock and the table of descriptors. A wait jumps to the next thing that happens. */
public final class SimulatedPoller implements Poller {
    /**
     * The time that a non-blocking poll takes. If it took none, a busy loop would stop the clock.
     */
    private static final long BUSY_POLL_NANOS = 1000;

    /** The time at which sums saturate, and which the clock never reaches. */
    private static final long NEVER = Long.MAX_VALUE;

    private record Event(long timeNanos, long order, Runnable action) {}

    private static final class Slot {
        @Nullable Endpoint endpoint;
        int mask;
    }

    private final Queue<Event> events =
            new PriorityQueue<>(
                    Comparator.comparingLong(Event::timeNanos).thenComparingLong(Event::order));
    private final List<Slot> slots = new ArrayList<>();
    private final BitSet inUse = new BitSet();

    /** Includes every watched descriptor that is ready, so that idle ones cost a poll nothing. */
    private final BitSet candidates = new BitSet();

    private final Queue<Runnable> fromOtherThreads = new ConcurrentLinkedQueue<>();
    private final Semaphore wakeUps = new Semaphore(0);
    private long nowNanos;
    private long eventCount;

    /** Gives an endpoint the lowest free number, as a kernel would. */
    int add(Endpoint endpoint) {
        int descriptor = inUse.nextClearBit(0);
        inUse.set(descriptor);
        if (descriptor == slots.size()) {
            slots.add(new Slot());
        }
        slots.get(descriptor).endpoint = endpoint;
        endpoint.descriptor = descriptor;
        return descriptor;
    }

    Endpoint endpoint(int descriptor) {
        return Objects.requireNonNull(slots.get(descriptor).endpoint);
    }

    Endpoint remove(int descriptor) {
        Endpoint endpoint = endpoint(descriptor);
        endpoint.descriptor = Transport.NO_DESCRIPTOR;
        slots.set(descriptor, new Slot());
        inUse.clear(descriptor);
        candidates.clear(descriptor);
        return endpoint;
    }

    /** Notes that an endpoint may have become ready. Call it after every such change. */
    void changed(Endpoint endpoint) {
        if (endpoint.descriptor != Transport.NO_DESCRIPTOR) {
            candidates.set(endpoint.descriptor);
        }
    }

    long timeAfter(long delayNanos) {
        long timeNanos = nowNanos + delayNanos;
        return timeNanos < 0 ? NEVER : timeNanos;
    }

    /** Schedules {@code action} at a virtual time. Ties run in the order of these calls. */
    void at(long timeNanos, Runnable action) {
        if (timeNanos != NEVER) {
            events.add(new Event(timeNanos, eventCount++, action));
        }
    }

    /** Queues {@code action} for the next poll. May be called from any thread. */
    void post(Runnable action) {
        fromOtherThreads.add(action);
        wakeUp();
    }

    @Override
    public void resize(int capacity) {
        // The table grows as descriptors are opened.
    }

    @Override
    public void change(int descriptor, int oldMask, int newMask) {
        slots.get(descriptor).mask = newMask;
        candidates.set(descriptor);
    }

    @Override
    public void poll(long timeoutNanos, Sink sink) {
        boolean woken = wakeUps.drainPermits() > 0;
        while (!fromOtherThreads.isEmpty()) {
            fromOtherThreads.remove().run();
        }
        if (!advance(woken ? 0 : timeoutNanos, () -> nextReady(0) >= 0)) {
            awaitWakeUp();
        }
        for (int ready = nextReady(0); ready >= 0; ready = nextReady(ready + 1)) {
            sink.ready(ready, fired(ready));
        }
    }

    /** Waits for one descriptor, and returns the directions in which it is ready. */
    int await(int descriptor, int mask, long timeoutNanos) {
        Endpoint endpoint = endpoint(descriptor);
        Thread thread = Thread.currentThread();
        BooleanSupplier over = () -> (endpoint.readiness() & mask) != 0 || thread.isInterrupted();
        if (!advance(timeoutNanos, over)) {
            while (!thread.isInterrupted()) {
                LockSupport.park(this);
            }
        }
        return endpoint.readiness() & mask;
    }

    /** Moves the clock until the wait is over or timed out. Returns false if neither can happen. */
    private boolean advance(long timeoutNanos, BooleanSupplier over) {
        long deadlineNanos = timeAfter(timeoutNanos);
        moveTo(
                timeAfter(
                        timeoutNanos == 0
                                ? BUSY_POLL_NANOS
                                : Math.min(timeoutNanos, BUSY_POLL_NANOS)));
        while (nowNanos < deadlineNanos && !over.getAsBoolean()) {
            long nextNanos = events.isEmpty() ? NEVER : events.element().timeNanos();
            if (nextNanos == NEVER && deadlineNanos == NEVER) {
                return false;
            }
            moveTo(Math.min(nextNanos, deadlineNanos));
        }
        return true;
    }

    private void moveTo(long timeNanos) {
        while (!events.isEmpty() && events.element().timeNanos() <= timeNanos) {
            Event event = events.remove();
            nowNanos = event.timeNanos();
            event.action().run();
        }
        nowNanos = Math.min(timeNanos, NEVER - 1);
    }

    private int nextReady(int from) {
        int descriptor = candidates.nextSetBit(from);
        while (descriptor >= 0 && fired(descriptor) == Mask.NONE) {
            candidates.clear(descriptor);
            descriptor = candidates.nextSetBit(descriptor);
        }
        return descriptor;
    }

    private int fired(int descriptor) {
        return endpoint(descriptor).readiness() & slots.get(descriptor).mask;
    }

    /** Only another thread can end this wait, so it takes real time and no virtual time. */
    private void awaitWakeUp() {
        try {
            wakeUps.acquire();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void wakeUp() {
        wakeUps.release();
    }

    @Override
    public long nanoTime() {
        return nowNanos;
    }

    @Override
    public void close() {
        events.clear();
    }
}
