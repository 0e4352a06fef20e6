package dev.aeloop.poll;

import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import dev.aeloop.sys.Descriptors;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import java.io.IOException;

/**
 * The kqueue of macOS and FreeBSD, woken through a user event. Each direction is a filter with an
 * event of its own, which an error or a hang-up fires too; the sink merges the two.
 */
public final class KqueuePoller implements Poller {
    private static final int EVFILT_READ = -1;
    private static final int EVFILT_WRITE = -2;
    private static final int EV_ADD = 0x1;
    private static final int EV_DELETE = 0x2;
    private static final int EV_CLEAR = 0x20;
    private static final int NOTE_TRIGGER = 0x0100_0000;
    private static final int KEVENT_FILTER = 8;
    private static final int KEVENT_FLAGS = 10;
    private static final int KEVENT_FFLAGS = 12;

    private final Kernel kernel;
    private final int eventBytes;
    private final int queue;
    private final long change;

    /** The wake-up event. It is never written again, so any thread may submit it. */
    private final long trigger;

    private final Timeout timeout;
    private long events;
    private int maxEvents;

    public KqueuePoller(Kernel kernel) throws IOException {
        this.kernel = kernel;
        eventBytes = kernel.value(Constant.KEVENT_BYTES);
        queue = Descriptors.closeOnExec(kernel, kernel.require(Call.KQUEUE, 0, 0, 0, 0));
        timeout = new Timeout();
        change = Memory.allocate(2L * eventBytes);
        trigger = change + eventBytes;
        int userFilter = kernel.value(Constant.EVFILT_USER);
        Memory.putShort(trigger + KEVENT_FILTER, userFilter);
        Memory.putInt(trigger + KEVENT_FFLAGS, NOTE_TRIGGER);
        try {
            kernel.check(Call.KEVENT, submit(0, userFilter, EV_ADD | EV_CLEAR));
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** Makes room for every filter, since the barrier needs both of a descriptor's in one poll. */
    @Override
    public void resize(int capacity) {
        long resized = Memory.allocate((2L * capacity + 1) * eventBytes);
        Memory.free(events);
        events = resized;
        maxEvents = 2 * capacity + 1;
    }

    /** Touches only the filters that differ, as deleting one that is not there is an error. */
    @Override
    public void change(int descriptor, int oldMask, int newMask) throws IOException {
        kernel.check(Call.KEVENT, changeFilter(descriptor, Mask.READABLE, oldMask, newMask));
        int result = changeFilter(descriptor, Mask.WRITABLE, oldMask, newMask);
        if (result < 0) {
            changeFilter(descriptor, Mask.READABLE, newMask, oldMask);
        }
        kernel.check(Call.KEVENT, result);
    }

    private int changeFilter(int descriptor, int direction, int fromMask, int toMask) {
        if ((fromMask & direction) == (toMask & direction)) {
            return 0;
        }
        int filter = direction == Mask.READABLE ? EVFILT_READ : EVFILT_WRITE;
        return submit(descriptor, filter, (toMask & direction) != 0 ? EV_ADD : EV_DELETE);
    }

    private int submit(int identifier, int filter, int flags) {
        Memory.putLong(change, identifier);
        Memory.putShort(change + KEVENT_FILTER, filter);
        Memory.putShort(change + KEVENT_FLAGS, flags);
        return kernel.call(Call.KEVENT, queue, change, 1, 0, 0, 0);
    }

    @Override
    public void poll(long timeoutNanos, Sink sink) throws IOException {
        long timespec = timeout.of(timeoutNanos);
        int count = kernel.call(Call.KEVENT, queue, 0, 0, events, maxEvents, timespec);
        if (kernel.failedWith(count, Constant.EINTR)) {
            return;
        }
        kernel.check(Call.KEVENT, count);
        for (int i = 0; i < count; i++) {
            long event = events + (long) i * eventBytes;
            int descriptor = (int) Memory.getLong(event);
            switch (Memory.getShort(event + KEVENT_FILTER)) {
                case EVFILT_READ -> sink.ready(descriptor, Mask.READABLE);
                case EVFILT_WRITE -> sink.ready(descriptor, Mask.WRITABLE);
                default -> {} // A wake-up, which EV_CLEAR has reset.
            }
        }
    }

    @Override
    public void wakeUp() {
        kernel.call(Call.KEVENT, queue, trigger, 1, 0, 0, 0);
    }

    @Override
    public void close() {
        kernel.close(queue);
        timeout.close();
        Memory.free(events);
        Memory.free(change);
    }
}
