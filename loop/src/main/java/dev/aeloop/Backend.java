package dev.aeloop;

import dev.aeloop.poll.EpollPoller;
import dev.aeloop.poll.EventPortPoller;
import dev.aeloop.poll.JdkPoller;
import dev.aeloop.poll.KqueuePoller;
import dev.aeloop.poll.SelectPoller;
import dev.aeloop.sim.Faults;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Platform;
import dev.aeloop.transport.JdkTransport;
import dev.aeloop.transport.NativeTransport;
import dev.aeloop.uring.UringPoller;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The system facility that a loop polls with. Only {@link #AUTO} ever falls back to another. */
public enum Backend {
    /**
     * {@link #EPOLL} if this JVM can use it, or else {@link #JDK}. It never picks {@link #EVPORT}
     * and {@link #KQUEUE}, which have not been run on their real kernels.
     */
    AUTO,
    /** Linux's epoll. It needs native access. */
    EPOLL,
    /** Linux's io_uring, from 6.1. It needs native access, and containers often forbid it. */
    IO_URING,
    /** The kqueue of macOS and FreeBSD. It needs native access. */
    KQUEUE,
    /** The event ports of illumos. It needs native access. */
    EVPORT,
    /** POSIX's select, for descriptors below {@code FD_SETSIZE}. It needs native access. */
    SELECT,
    /** The JDK's {@code Selector}. It works everywhere and needs no flag, but makes garbage. */
    JDK,
    /**
     * Virtual time and a network in memory, for tests. It has no faults unless it is opened as a
     * {@link Simulation}. It works everywhere and needs no flag, but reaches no real socket.
     */
    SIMULATED;

    /**
     * Returns the back end of that name, in any letter case.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static Backend named(String name) {
        for (Backend backend : values()) {
            if (backend.name().equalsIgnoreCase(name)) {
                return backend;
            }
        }
        throw new IllegalArgumentException(
                "no back end is called '" + name + "'; this system has " + available());
    }

    /** Returns the back ends that this JVM can use, without {@link #AUTO} or {@link #SIMULATED}. */
    public static List<Backend> available() {
        return Stream.of(values()).filter(Backend::isAvailable).toList();
    }

    private boolean isAvailable() {
        return switch (this) {
            case AUTO, SIMULATED -> false;
            case EPOLL -> nativePlatform().filter(Platform::isLinux).isPresent();
            case IO_URING ->
                    EPOLL.isAvailable() && UringPoller.isAllowed(Kernel.current().orElseThrow());
            case KQUEUE -> nativePlatform().filter(Platform::isBsd).isPresent();
            case EVPORT -> nativePlatform().filter(Platform::isIllumos).isPresent();
            case SELECT -> nativePlatform().isPresent();
            case JDK -> true;
        };
    }

    private static Optional<Platform> nativePlatform() {
        return Kernel.current().map(Kernel::platform);
    }

    /** Returns the back end to open for this choice. */
    Backend resolve() {
        if (this == AUTO) {
            return EPOLL.isAvailable() ? EPOLL : JDK;
        }
        if (this != SIMULATED && !isAvailable()) {
            boolean lacksAccess = Platform.current().isPresent() && Kernel.current().isEmpty();
            throw new UnsupportedOperationException(
                    "the "
                            + this
                            + " back end is not available; this system has "
                            + available()
                            + (lacksAccess
                                    ? " (for more, " + Kernel.NATIVE_ACCESS_HINT + ")"
                                    : ""));
        }
        return this;
    }

    OpenBackend open() throws IOException {
        if (this == SIMULATED) {
            return Simulation.openBackend(new Faults(0));
        }
        if (this == JDK) {
            JdkPoller poller = new JdkPoller();
            return new OpenBackend(poller, new JdkTransport(poller));
        }
        return open(Kernel.current().orElseThrow());
    }

    /** Opens a native back end on a kernel, or on a stand-in for one. */
    OpenBackend open(Kernel kernel) throws IOException {
        return switch (this) {
            case EPOLL -> new OpenBackend(new EpollPoller(kernel), new NativeTransport(kernel));
            case IO_URING -> {
                UringPoller poller = new UringPoller(kernel);
                yield new OpenBackend(poller, poller.transport());
            }
            case KQUEUE -> new OpenBackend(new KqueuePoller(kernel), new NativeTransport(kernel));
            case EVPORT ->
                    new OpenBackend(new EventPortPoller(kernel), new NativeTransport(kernel));
            case SELECT -> new OpenBackend(new SelectPoller(kernel), new NativeTransport(kernel));
            case AUTO, JDK, SIMULATED ->
                    throw new IllegalArgumentException(this + " is not native");
        };
    }

    /** Returns the name in lower case, like Redis's {@code aeGetApiName}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
