package dev.aeloop.core;

import dev.aeloop.poll.Mask;
import dev.aeloop.poll.Poller;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The table of watched descriptors, and the queue of those that are ready. */
public final class FileEvents {
    /** The largest capacity, which is far above any system's default limit on descriptors. */
    public static final int MAX_CAPACITY = 1 << 26;

    private static final Poller.Sink DISCARD = (descriptor, mask) -> {};

    private final Poller poller;
    private final HandlerMonitor monitor;
    private final Poller.Sink collect = this::collect;

    /** Nested ticks share this queue, so each event is served once, by the first to reach it. */
    private final ArrayDeque<Registration> ready = new ArrayDeque<>();

    private final List<Registration> running = new ArrayList<>();
    private @Nullable Registration[] table = new Registration[0];
    private int watchedCount;
    private boolean capacityFixed;

    public FileEvents(Poller poller, HandlerMonitor monitor) {
        this.monitor = monitor;
        this.poller = poller;
    }

    public int capacity() {
        return table.length;
    }

    public void setCapacityFixed(boolean fixed) {
        capacityFixed = fixed;
    }

    public void resize(int capacity) {
        if (capacity < 1 || capacity > MAX_CAPACITY) {
            throw new IllegalArgumentException(
                    "capacity " + capacity + " is not between 1 and " + MAX_CAPACITY);
        }
        for (int descriptor = capacity; descriptor < table.length; descriptor++) {
            if (table[descriptor] != null) {
                throw new IllegalArgumentException(doesNotFit(descriptor, capacity));
            }
        }
        @Nullable Registration[] resized = Arrays.copyOf(table, capacity);
        poller.resize(capacity);
        table = resized;
    }

    private static String doesNotFit(int descriptor, int capacity) {
        return "descriptor " + descriptor + " does not fit a capacity of " + capacity;
    }

    void watch(Registration registration, int directions) throws IOException {
        int descriptor = registration.descriptor;
        int mask = registration.mask | directions;
        if (mask == registration.mask) {
            return;
        }
        int capacity = capacity();
        if (descriptor >= capacity) {
            grow(descriptor);
        }
        if (table[descriptor] != null && table[descriptor] != registration) {
            throw new IOException("descriptor " + descriptor + " is watched by another owner");
        }
        try {
            if (!registration.suspended) {
                poller.change(descriptor, registration.mask, mask);
            }
        } catch (IOException e) {
            resize(capacity);
            throw e;
        }
        if (registration.mask == Mask.NONE) {
            table[descriptor] = registration;
            watchedCount++;
        }
        registration.mask = mask;
    }

    private void grow(int descriptor) throws IOException {
        if (capacityFixed || descriptor >= MAX_CAPACITY) {
            throw new IOException(
                    doesNotFit(descriptor, capacityFixed ? capacity() : MAX_CAPACITY));
        }
        resize((int) Math.min(Math.max(2L * table.length, descriptor + 1), MAX_CAPACITY));
    }

    void unwatch(Registration registration, int events) {
        registration.fired &= ~events;
        int mask = registration.mask & ~events;
        if (mask == registration.mask) {
            return;
        }
        if (!registration.suspended) {
            narrow(registration, mask);
        }
        if (mask == Mask.NONE) {
            table[registration.descriptor] = null;
            watchedCount--;
        }
        registration.mask = mask;
    }

    private void narrow(Registration registration, int mask) {
        try {
            poller.change(registration.descriptor, registration.mask, mask);
        } catch (IOException ignored) {
            // Other code has closed the descriptor, so the kernel no longer watches it.
        }
    }

    void post(Registration registration, int events) {
        registration.fired |= events;
        if (registration.fired != 0 && !registration.queued && !registration.running) {
            registration.queued = true;
            ready.add(registration);
        }
    }

    public boolean hasWatched() {
        return watchedCount > 0;
    }

    public boolean hasReady() {
        return !ready.isEmpty();
    }

    /**
     * Polls, and queues the ready descriptors if {@code keepEvents}. Otherwise a later poll finds
     * them again, as readiness is level-triggered. Descriptors whose handlers are running are taken
     * out of the poller first, so that they cannot wake a nested tick.
     */
    public void poll(long timeoutNanos, boolean keepEvents) {
        for (int i = 0; i < running.size(); i++) {
            suspend(running.get(i));
        }
        try {
            monitor.endBusyLap();
            poller.poll(timeoutNanos, keepEvents ? collect : DISCARD);
            if (timeoutNanos > 0) {
                monitor.endIdleLap();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void collect(int descriptor, int mask) {
        Registration registration = descriptor < table.length ? table[descriptor] : null;
        if (registration != null) {
            post(registration, mask & registration.mask);
        }
    }

    /** Calls the handlers of the queued descriptors, and returns how many it served. */
    public int dispatch() {
        int served = 0;
        for (int left = ready.size(); left > 0 && !ready.isEmpty(); left--) {
            Registration registration = ready.remove();
            registration.queued = false;
            if (registration.fired != 0) {
                serve(registration);
                served++;
            }
        }
        return served;
    }

    private void serve(Registration registration) {
        registration.running = true;
        running.add(registration);
        try {
            registration.handler.ready();
        } catch (Exception e) {
            fail(registration, e);
        } finally {
            running.remove(running.size() - 1);
            registration.running = false;
            if (registration.suspended) {
                resume(registration);
            }
            post(registration, Mask.NONE);
        }
    }

    private void fail(Registration registration, Exception failure) {
        registration.handler.abandon();
        monitor.report(failure);
    }

    private void suspend(Registration registration) {
        if (!registration.suspended && registration.mask != Mask.NONE) {
            narrow(registration, Mask.NONE);
        }
        registration.suspended = true;
    }

    private void resume(Registration registration) {
        try {
            if (registration.mask != Mask.NONE) {
                poller.change(registration.descriptor, Mask.NONE, registration.mask);
            }
        } catch (IOException e) {
            fail(registration, e);
        } finally {
            registration.suspended = false;
        }
    }

    void close() {
        poller.close();
    }
}
