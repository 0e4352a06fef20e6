package dev.aeloop.poll;

import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import dev.aeloop.sys.EventFd;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import dev.aeloop.sys.Platform;
import java.io.IOException;
import java.util.BitSet;

/** Linux's epoll, woken through an eventfd. */
public final class EpollPoller implements Poller {
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EPOLL_CTL_DEL = 2;
    private static final int EPOLL_CTL_MOD = 3;
    private static final int SCRATCH_BYTES = 16;

    private final Kernel kernel;
    private final int eventBytes;
    private final int dataOffset;
    private final int epoll;
    private final EventFd wakeUps;
    private final long scratch;

    // Epoll refuses regular files. These are reported as always ready, as poll and select do.
    private final BitSet readFiles = new BitSet();
    private final BitSet writtenFiles = new BitSet();

    private long events;
    private int maxEvents;
    private boolean hasPreciseWait = true;

    public EpollPoller(Kernel kernel) throws IOException {
        this.kernel = kernel;
        // struct epoll_event is packed on x86-64 alone.
        eventBytes = kernel.platform() == Platform.LINUX_X86_64 ? 12 : 16;
        dataOffset = eventBytes - Long.BYTES;
        epoll = kernel.require(Call.EPOLL_CREATE1, kernel.value(Constant.O_CLOEXEC), 0, 0, 0);
        try {
            wakeUps = new EventFd(kernel);
        } catch (IOException e) {
            kernel.close(epoll);
            throw e;
        }
        scratch = Memory.allocate(SCRATCH_BYTES);
        try {
            change(wakeUps.descriptor(), Mask.NONE, Mask.READABLE);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    @Override
    public void resize(int capacity) {
        long resized = Memory.allocate((capacity + 1L) * eventBytes);
        Memory.free(events);
        events = resized;
        maxEvents = capacity + 1;
    }

    @Override
    public void change(int descriptor, int oldMask, int newMask) throws IOException {
        boolean isKnownFile = readFiles.get(descriptor) || writtenFiles.get(descriptor);
        if (isKnownFile || !control(descriptor, oldMask, newMask)) {
            readFiles.set(descriptor, (newMask & Mask.READABLE) != 0);
            writtenFiles.set(descriptor, (newMask & Mask.WRITABLE) != 0);
        }
    }

    /** Returns false for a descriptor of a kind that epoll does not watch. */
    private boolean control(int descriptor, int oldMask, int newMask) throws IOException {
        int operation =
                oldMask == Mask.NONE
                        ? EPOLL_CTL_ADD
                        : newMask == Mask.NONE ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
        Memory.putInt(scratch, Mask.toPollEvents(newMask));
        Memory.putInt(scratch + dataOffset, descriptor);
        int result = kernel.call(Call.EPOLL_CTL, epoll, operation, descriptor, scratch);
        if (operation == EPOLL_CTL_ADD && kernel.failedWith(result, Constant.EPERM)) {
            return false;
        }
        kernel.check(Call.EPOLL_CTL, result);
        return true;
    }

    @Override
    public void poll(long timeoutNanos, Sink sink) throws IOException {
        report(readFiles, Mask.READABLE, sink);
        report(writtenFiles, Mask.WRITABLE, sink);
        int count = await(readFiles.isEmpty() && writtenFiles.isEmpty() ? timeoutNanos : 0);
        if (kernel.failedWith(count, Constant.EINTR)) {
            return;
        }
        kernel.check(Call.EPOLL_WAIT, count);
        for (int i = 0; i < count; i++) {
            long event = events + (long) i * eventBytes;
            int descriptor = Memory.getInt(event + dataOffset);
            if (descriptor == wakeUps.descriptor()) {
                wakeUps.clear();
            } else {
                sink.ready(descriptor, Mask.fromPollEvents(Memory.getInt(event)));
            }
        }
    }

    private static void report(BitSet files, int mask, Sink sink) {
        for (int file = files.nextSetBit(0); file >= 0; file = files.nextSetBit(file + 1)) {
            sink.ready(file, mask);
        }
    }

    private int await(long timeoutNanos) {
        if (hasPreciseWait && timeoutNanos != 0 && timeoutNanos != FOREVER) {
            Memory.putTimespec(scratch, timeoutNanos);
            int count = kernel.call(Call.EPOLL_PWAIT2, epoll, events, maxEvents, scratch);
            // Linux lacks the call before 5.11, and older container sandboxes forbid it.
            if (!kernel.failedWith(count, Constant.ENOSYS)
                    && !kernel.failedWith(count, Constant.EPERM)) {
                return count;
            }
            hasPreciseWait = false;
        }
        return kernel.call(
                Call.EPOLL_WAIT, epoll, events, maxEvents, Poller.toMillis(timeoutNanos));
    }

    @Override
    public void wakeUp() {
        wakeUps.signal();
    }

    @Override
    public void close() {
        kernel.close(epoll);
        wakeUps.close();
        Memory.free(events);
        Memory.free(scratch);
    }
}
