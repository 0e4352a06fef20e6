package dev.aeloop.uring;

import dev.aeloop.poll.Mask;
import dev.aeloop.poll.Poller;
import dev.aeloop.sys.EventFd;
import dev.aeloop.sys.Kernel;
import dev.aeloop.transport.Transport;
import java.io.IOException;

/** Submits a tick's requests and sends, and waits, in one {@code io_uring_enter}. */
public final class UringPoller implements Poller {
    private final Requests requests;
    private final Watches watches;
    private final EventFd wakeUps;
    private final UringTransport transport;

    public UringPoller(Kernel kernel) throws IOException {
        requests = new Requests(kernel);
        watches = requests.watches;
        try {
            wakeUps = new EventFd(kernel);
        } catch (IOException e) {
            requests.close();
            throw e;
        }
        transport = new UringTransport(kernel, requests);
        try {
            change(wakeUps.descriptor(), Mask.NONE, Mask.READABLE);
        } catch (IOException e) {
            transport.close();
            close();
            throw e;
        }
    }

    /**
     * Tells whether the kernel is 6.1 or later, and lets this process use a ring. A filter may
     * allow one of the three system calls and not the next, so all are tried.
     */
    public static boolean isAllowed(Kernel kernel) {
        try (var trial = new Requests(kernel)) {
            trial.ring.enable();
            trial.enter(0);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Returns the transport that shares this poller's ring. */
    public Transport transport() {
        return transport;
    }

    @Override
    public void resize(int capacity) {
        // The table of watches grows as descriptors come.
    }

    @Override
    public void change(int descriptor, int oldMask, int newMask) throws IOException {
        Watch watch = watches.of(descriptor);
        if (oldMask == Mask.NONE && watch.receiveState == Watch.ReceiveState.POLLED) {
            // Fails now if it is not open, which the ring would tell only in the next poll.
            transport.await(descriptor, Mask.NONE, 0);
        }
        watch.mask = newMask;
        watches.list(watch);
        if (newMask == Mask.NONE
                && watch.receiveState == Watch.ReceiveState.POLLED
                && requests.ring.isCallerTheIssuer()) {
            watch.hungUp = false;
            requests.update(watch); // By the next poll the number may be another file's.
        }
    }

    @Override
    public void poll(long timeoutNanos, Sink sink) throws IOException {
        requests.ring.enable();
        long start = timeoutNanos == 0 || timeoutNanos == FOREVER ? 0 : nanoTime();
        long leftNanos = timeoutNanos;
        // A completion that is no event, such as a cancelled request's, does not end the wait.
        while (true) {
            boolean uninterrupted = requests.enter(prepare() ? 0 : leftNanos);
            if (report(sink) || !uninterrupted || timeoutNanos == 0) {
                return;
            }
            if (timeoutNanos != FOREVER) {
                leftNanos = timeoutNanos - (nanoTime() - start);
                if (leftNanos <= 0) {
                    return;
                }
            }
        }
    }

    /** Queues the requests that are due, and tells whether any descriptor is already ready. */
    private boolean prepare() throws IOException {
        for (int left = watches.listed.size(); left > 0; left--) {
            Watch watch = watches.listed.remove();
            watch.listed = false;
            watch.firedMask = Mask.NONE; // A handler may have run since, so it is asked again.
            requests.update(watch);
            if (watch.readyMask() != Mask.NONE) {
                watches.list(watch);
            }
        }
        return !watches.listed.isEmpty();
    }

    /** Reports the ready descriptors. All stay listed, so that the next poll checks them again. */
    private boolean report(Sink sink) {
        boolean any = false;
        for (int left = watches.listed.size(); left > 0; left--) {
            Watch watch = watches.listed.remove();
            watches.listed.add(watch);
            if ((watch.firedMask & Mask.WRITABLE) != 0) {
                transport.sendUnsent(watch);
            }
            int ready = watch.readyMask();
            any |= ready != Mask.NONE;
            if (ready != Mask.NONE && watch.descriptor == wakeUps.descriptor()) {
                wakeUps.clear();
            } else if (ready != Mask.NONE) {
                sink.ready(watch.descriptor, ready);
            }
        }
        return any;
    }

    @Override
    public void wakeUp() {
        wakeUps.signal();
    }

    @Override
    public void close() {
        requests.close();
        wakeUps.close();
    }
}
