package dev.aeloop;

import static dev.aeloop.Descriptor.NONE;
import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Descriptor.WRITABLE;
import static dev.aeloop.EventLoop.ALL_EVENTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import dev.aeloop.poll.EpollPoller;
import dev.aeloop.sys.Call;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import dev.aeloop.sys.Platform;
import dev.aeloop.sys.SystemCalls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to epoll. The numbers are those of Linux's headers. */
@EnabledOnOs(OS.LINUX)
@EnabledForJreRange(minVersion = 22)
class EpollTest {
    private static final int EPERM = 1;
    private static final int EMFILE = 24;
    private static final int ENOSYS = 38;

    private final Probe probe = new Probe();
    private final List<Long> seen = new ArrayList<>();
    private EventLoop loop;
    private SystemCalls real;

    @BeforeEach
    void openLoop() throws IOException {
        loop = Fixture.EPOLL.open(probe, 16);
        real = probe.kernel().calls();
    }

    @AfterEach
    void closeLoop() {
        loop.close();
    }

    /** Notes what {@code reading} makes of each call, and lets the call go on. */
    private void observe(Call observed, SystemCalls reading) {
        probe.replace(
                observed,
                (call, a, b, c, d, e, f) -> {
                    seen.add(reading.call(call, a, b, c, d, e, f));
                    return real.call(call, a, b, c, d, e, f);
                });
    }

    @Test
    void addsThenModifiesWithTheMergedMaskThenDeletes() throws IOException {
        Descriptor socket = Descriptor.socketPair(loop).first();
        observe(
                Call.EPOLL_CTL,
                (call, a, operation, c, event, e, f) -> operation << 4 | Memory.getInt(event));
        socket.watch(READABLE, (descriptor, mask) -> {});
        socket.watch(WRITABLE, (descriptor, mask) -> {});
        socket.unwatch(READABLE);
        socket.unwatch(WRITABLE);
        assertThat(seen).containsExactly(0x11L, 0x35L, 0x34L, 0x20L);
    }

    @ParameterizedTest
    @CsvSource({"LINUX_X86_64, 12, 4", "LINUX_AARCH64, 16, 8"})
    void readsEventsInEachProcessorsLayout(Platform platform, int size, int dataOffset)
            throws IOException {
        SystemCalls twoEvents =
                (call, a, events, c, d, e, f) -> {
                    if (call != Call.EPOLL_WAIT) {
                        return real.call(call, a, events, c, d, e, f);
                    }
                    Memory.putInt(events, 0x1);
                    Memory.putLong(events + dataOffset, 70_000);
                    Memory.putInt(events + size, 0x4);
                    Memory.putLong(events + size + dataOffset, 70_001);
                    return 2;
                };
        List<Integer> found = new ArrayList<>();
        try (EpollPoller poller = new EpollPoller(new Kernel(platform, twoEvents))) {
            poller.resize(16);
            poller.poll(0, (descriptor, mask) -> found.addAll(List.of(descriptor, mask)));
        }
        assertThat(found).containsExactly(70_000, READABLE, 70_001, WRITABLE);
    }

    @Test
    void rule3TheKernelsRefusalNamesTheCallAndTheCause() {
        Descriptor notOpen = Descriptor.wrap(loop, 1_000_000);
        assertThatThrownBy(() -> notOpen.watch(READABLE, (descriptor, mask) -> {}))
                .hasMessageMatching("epoll_ctl: .+ \\(errno 9\\)");
        assertThat(notOpen.watched()).isEqualTo(NONE);
        assertThat(loop.capacity()).isEqualTo(16);
        assertThatThrownBy(() -> notOpen.await(READABLE, Duration.ZERO))
                .hasMessage("descriptor 1000000 is not open");
    }

    @Test
    void rule17AWaitIsGivenToTheKernelToTheNanosecond() {
        probe.freezeClock();
        probe.replace(
                Call.EPOLL_PWAIT2,
                (call, a, b, c, timespec, e, f) -> {
                    seen.addAll(List.of(Memory.getLong(timespec), Memory.getLong(timespec + 8)));
                    return 0;
                });
        loop.after(Duration.ofSeconds(2, 345_678), () -> {});
        loop.tick(ALL_EVENTS);
        assertThat(seen).containsExactly(2L, 345_678L);
    }

    @ParameterizedTest
    @ValueSource(ints = {ENOSYS, EPERM})
    void rule17WithoutThePreciseCallAWaitIsRoundedUp(int errno) {
        probe.freezeClock();
        probe.replace(Call.EPOLL_PWAIT2, (call, a, b, c, d, e, f) -> -errno);
        observe(Call.EPOLL_WAIT, (call, a, b, c, millis, e, f) -> millis);
        loop.after(Duration.ofNanos(1_000_001), () -> {});
        loop.tick(ALL_EVENTS);
        loop.tick(ALL_EVENTS);
        assertThat(seen).containsExactly(2L, 2L);
        assertThat(probe.systemCalls).containsOnlyOnce(Call.EPOLL_PWAIT2);
    }

    @Test
    void rule30ItsOwnDescriptorsAreCloseOnExec() throws IOException {
        Map<Integer, String> before = ProcessDescriptors.list();
        try (var unused = EventLoop.open(Backend.EPOLL)) {
            Map<Integer, String> opened = ProcessDescriptors.list();
            opened.entrySet().removeAll(before.entrySet());
            assertThat(opened.values())
                    .containsExactlyInAnyOrder("anon_inode:[eventpoll]", "anon_inode:[eventfd]");
            for (int number : opened.keySet()) {
                assertThat(ProcessDescriptors.isCloseOnExec(number)).isTrue();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"EPOLL_CREATE1", "EVENTFD", "EPOLL_CTL"})
    void anOpeningThatFailsLeavesNothingOpen(Call failing) throws IOException {
        Map<Integer, String> before = ProcessDescriptors.list();
        Probe refusing = new Probe();
        refusing.replace(failing, (call, a, b, c, d, e, f) -> -EMFILE);
        assertThatThrownBy(() -> Fixture.EPOLL.open(refusing, 16))
                .isInstanceOf(IOException.class)
                .hasMessageStartingWith(failing + ": ");
        assertThat(before).containsAllEntriesOf(ProcessDescriptors.list());
    }

    @Test
    void tcpOptionsReachTheKernel() throws IOException {
        Listener listener =
                Listener.open(loop, new InetSocketAddress("127.0.0.1", 0), unused -> {});
        var attempt = Connection.connect(loop, listener.address(), Duration.ofSeconds(20));
        while (!attempt.isDone()) {
            loop.tick(ALL_EVENTS);
        }
        Connection connection = attempt.join();
        connection.setKeepAlive(Duration.ofSeconds(300));

        int socket = connection.descriptorNumber();
        assertThat(option(socket, 6, 1)).as("TCP_NODELAY").isOne();
        assertThat(option(socket, 1, 9)).as("SO_KEEPALIVE").isOne();
        assertThat(option(socket, 6, 4)).as("TCP_KEEPIDLE").isEqualTo(300);
        assertThat(option(socket, 6, 5)).as("TCP_KEEPINTVL").isEqualTo(100);
        assertThat(option(socket, 6, 6)).as("TCP_KEEPCNT").isEqualTo(3);
    }

    private int option(int socket, int level, int name) {
        long value = Memory.allocate(8);
        Memory.putInt(value + 4, 4);
        assertThat(real.call(Call.GETSOCKOPT, socket, level, name, value, value + 4, 0)).isZero();
        int result = Memory.getInt(value);
        Memory.free(value);
        return result;
    }
}
