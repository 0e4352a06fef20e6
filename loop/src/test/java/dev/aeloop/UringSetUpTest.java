package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import dev.aeloop.sys.Call;
import dev.aeloop.sys.Kernel;
import dev.aeloop.uring.UringPoller;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Makes each system call of io_uring's set-up fail in turn. */
class UringSetUpTest {
    private static final int ENOMEM = 12;
    private static final Set<Call> CLEAN_UP = EnumSet.of(Call.CLOSE, Call.MUNMAP, Call.STRERROR);
    private static final Set<Call> OPENING =
            EnumSet.of(Call.IO_URING_SETUP, Call.EVENTFD, Call.MMAP);

    /** The descriptors and mappings that have not been given back. */
    private final Set<Long> held = new HashSet<>();

    private final Set<Call> steps = EnumSet.noneOf(Call.class);
    private int stepCount;

    @BeforeEach
    void requireIoUring() {
        assumeTrue(Backend.available().contains(Backend.IO_URING));
    }

    private Kernel failingAt(int step) {
        Kernel real = Kernel.current().orElseThrow();
        stepCount = 0;
        return new Kernel(
                real.platform(),
                (call, a, b, c, d, e, f) -> {
                    if (!CLEAN_UP.contains(call) && ++stepCount == step) {
                        steps.add(call);
                        return -ENOMEM;
                    }
                    long result = real.calls().call(call, a, b, c, d, e, f);
                    if (OPENING.contains(call)) {
                        held.add(result);
                    } else if (CLEAN_UP.contains(call) && call != Call.STRERROR) {
                        held.remove(a);
                    }
                    return result;
                });
    }

    @Test
    void itIsAvailableOnlyIfEveryStepWorks() {
        assertThat(UringPoller.isAllowed(failingAt(0))).isTrue();
        for (int step = stepCount; step > 0; step--) {
            assertThat(UringPoller.isAllowed(failingAt(step))).as("step %d", step).isFalse();
            assertThat(held).as("after step %d", step).isEmpty();
        }
        assertThat(steps).contains(Call.MMAP, Call.IO_URING_REGISTER, Call.IO_URING_ENTER);
    }

    @Test
    void aFailedOpeningLeavesNothingBehind() throws IOException {
        OpenBackend opened = Backend.IO_URING.open(failingAt(0));
        opened.transport().close();
        opened.poller().close();
        for (int step = stepCount; step > 0; step--) {
            Kernel kernel = failingAt(step);
            assertThatThrownBy(() -> Backend.IO_URING.open(kernel)).isInstanceOf(IOException.class);
            assertThat(held).as("after step %d", step).isEmpty();
        }
    }

    @Test
    void aConnectionMovesFromARingToEpoll() throws IOException {
        try (var ring = EventLoop.open(Backend.IO_URING);
                var epoll = EventLoop.open(Backend.EPOLL);
                var client = new Socket()) {
            var listener =
                    Listener.open(
                            ring,
                            new InetSocketAddress("127.0.0.1", 0),
                            accepted -> {
                                accepted.moveTo(epoll, moved -> greet(moved, epoll));
                                ring.stop();
                            });
            client.connect(listener.address());
            ring.run();
            epoll.run();
            assertThat(client.getInputStream().read()).isEqualTo(7);
        }
    }

    private static void greet(Connection connection, EventLoop loop) {
        connection.write(new byte[] {7});
        loop.stop();
    }
}
