package dev.aeloop.poll;

/** The directions in which a descriptor is watched, or is ready. */
public final class Mask {
    public static final int NONE = 0;
    public static final int READABLE = 1;
    public static final int WRITABLE = 2;
    public static final int BOTH = READABLE | WRITABLE;

    // The bits of poll(2) are the same on every system, and epoll and event ports reuse them.
    private static final int POLLIN = 0x1;
    private static final int POLLOUT = 0x4;
    private static final int POLLERR = 0x8;
    private static final int POLLHUP = 0x10;

    private Mask() {}

    public static int toPollEvents(int mask) {
        return ((mask & READABLE) != 0 ? POLLIN : 0) | ((mask & WRITABLE) != 0 ? POLLOUT : 0);
    }

    /** Converts poll(2) events. An error or a hang-up fires both directions, so none is missed. */
    public static int fromPollEvents(int events) {
        if ((events & (POLLERR | POLLHUP)) != 0) {
            return BOTH;
        }
        return ((events & POLLIN) != 0 ? READABLE : 0) | ((events & POLLOUT) != 0 ? WRITABLE : 0);
    }
}
