package dev.aeloop.uring;

import dev.aeloop.poll.Mask;
import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import java.io.IOException;

/**
 * Epoll instances that each hold one descriptor, and that the ring polls in its place. Unlike the
 * ring, epoll keeps no file open, and reports a peer's half-close only to a reader.
 */
final class EpollProxies {
    private static final int EPOLL_CTL_ADD = 1;
    private static final int MAX_EVENT_BYTES = 16;

    private final Kernel kernel;
    private final long event;

    EpollProxies(Kernel kernel, Pages pages) throws IOException {
        this.kernel = kernel;
        event = pages.allocate(MAX_EVENT_BYTES);
    }

    /** Gives a descriptor a proxy, which is readable while the descriptor is ready for the mask. */
    void open(Watch watch, int mask) throws IOException {
        int proxy = kernel.require(Call.EPOLL_CREATE1, kernel.value(Constant.O_CLOEXEC), 0, 0, 0);
        Memory.putInt(event, Mask.toPollEvents(mask));
        int result = kernel.call(Call.EPOLL_CTL, proxy, EPOLL_CTL_ADD, watch.descriptor, event);
        if (result < 0) {
            kernel.close(proxy);
            throw kernel.failure(Call.EPOLL_CTL, -result);
        }
        watch.proxy = proxy;
        watch.proxyMask = mask;
    }

    void close(Watch watch) {
        if (watch.proxyMask != Mask.NONE) {
            kernel.close(watch.proxy);
            watch.proxyMask = Mask.NONE;
        }
    }
}
