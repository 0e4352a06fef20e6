package dev.aeloop.poll;

import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import dev.aeloop.sys.Descriptors;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import dev.aeloop.sys.WakeUpPipe;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;

/**
 * The event ports of illumos. Delivering an event ends its descriptor's association, so each poll
 * first renews those that the last one ended. A pipe wakes it, as a full port refuses {@code
 * port_send}.
 */
public final class EventPortPoller implements Poller {
    private static final int PORT_SOURCE_FD = 4;
    private static final int PORT_EVENT_BYTES = 24;
    private static final int PORTEV_SOURCE = 4;
    private static final int PORTEV_OBJECT = 8;

    private final Kernel kernel;
    private final int port;
    private final WakeUpPipe wakeUps;
    private final Timeout timeout;
    private final long count;

    /** The descriptors that are watched, but not associated. */
    private final BitSet delivered = new BitSet();

    private byte[] masks = new byte[0];
    private long events;

    public EventPortPoller(Kernel kernel) throws IOException {
        this.kernel = kernel;
        port = Descriptors.closeOnExec(kernel, kernel.require(Call.PORT_CREATE, 0, 0, 0, 0));
        try {
            wakeUps = new WakeUpPipe(kernel);
        } catch (IOException e) {
            kernel.close(port);
            throw e;
        }
        timeout = new Timeout();
        count = Memory.allocate(Integer.BYTES);
        delivered.set(wakeUps.descriptor());
    }

    @Override
    public void resize(int capacity) {
        masks = Arrays.copyOf(masks, capacity);
        long resized = Memory.allocate((capacity + 1L) * PORT_EVENT_BYTES);
        Memory.free(events);
        events = resized;
    }

    @Override
    public void change(int descriptor, int oldMask, int newMask) throws IOException {
        if (newMask != Mask.NONE) {
            kernel.check(Call.PORT_ASSOCIATE, associate(descriptor, newMask));
        } else if (!delivered.get(descriptor)) {
            kernel.require(Call.PORT_DISSOCIATE, port, PORT_SOURCE_FD, descriptor, 0);
        }
        delivered.clear(descriptor);
        masks[descriptor] = (byte) newMask;
    }

    private int associate(int descriptor, int mask) {
        int wanted = Mask.toPollEvents(mask);
        return kernel.call(Call.PORT_ASSOCIATE, port, PORT_SOURCE_FD, descriptor, wanted);
    }

    private void renewAssociations() throws IOException {
        for (int next = delivered.nextSetBit(0); next >= 0; next = delivered.nextSetBit(next)) {
            int result =
                    associate(next, next == wakeUps.descriptor() ? Mask.READABLE : masks[next]);
            // Forget a descriptor that other code has closed, as other kernels do.
            if (!kernel.failedWith(result, Constant.EBADFD)) {
                kernel.check(Call.PORT_ASSOCIATE, result);
            }
            delivered.clear(next);
        }
    }

    @Override
    public void poll(long timeoutNanos, Sink sink) throws IOException {
        renewAssociations();
        for (int i = 0, found = await(timeoutNanos); i < found; i++) {
            long event = events + (long) i * PORT_EVENT_BYTES;
            int descriptor = (int) Memory.getLong(event + PORTEV_OBJECT);
            delivered.set(descriptor);
            if (descriptor == wakeUps.descriptor()) {
                wakeUps.clear();
            } else {
                sink.ready(descriptor, Mask.fromPollEvents(Memory.getInt(event)));
            }
        }
    }

    /**
     * Waits, and returns the number of events. A failed call may still deliver events, or leave the
     * count stale, so the first event is cleared beforehand to tell which happened.
     */
    private int await(long timeoutNanos) throws IOException {
        Memory.putShort(events + PORTEV_SOURCE, 0);
        Memory.putInt(count, 1);
        long timespec = timeout.of(timeoutNanos);
        int result =
                kernel.call(Call.PORT_GETN, port, events, masks.length + 1, count, timespec, 0);
        if (!kernel.failedWith(result, Constant.ETIME)
                && !kernel.failedWith(result, Constant.EINTR)) {
            kernel.check(Call.PORT_GETN, result);
        }
        return Memory.getShort(events + PORTEV_SOURCE) == 0 ? 0 : Memory.getInt(count);
    }

    @Override
    public void wakeUp() {
        wakeUps.signal();
    }

    @Override
    public void close() {
        kernel.close(port);
        wakeUps.close();
        timeout.close();
        Memory.free(events);
        Memory.free(count);
    }
}
