package dev.aeloop;

import static dev.aeloop.Descriptor.BARRIER;
import static dev.aeloop.Descriptor.NONE;
import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Descriptor.WRITABLE;
import static dev.aeloop.EventLoop.ALL_EVENTS;
import static dev.aeloop.EventLoop.DONT_WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What is particular to select, kqueue and event ports. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the stand-ins run on Linux")
@EnabledForJreRange(minVersion = 22)
class PortablePollersTest {
    private static final int F_DUPFD = 0;
    private static final int EMFILE = 24;

    private final Probe probe = new Probe();
    private final List<String> log = new ArrayList<>();
    private EventLoop loop;
    private Kernel kernel;

    private void open(Fixture fixture) throws IOException {
        loop = fixture.open(probe, 16);
        kernel = probe.kernel();
    }

    @AfterEach
    void closeLoop() {
        if (loop != null) {
            loop.close();
        }
    }

    private Descriptor readySocket() throws IOException {
        Descriptor.Pair pair = Descriptor.socketPair(loop);
        pair.second().write(ByteBuffer.allocate(1));
        return pair.first();
    }

    /** Returns a number for a ready socket, which the test itself must close. */
    private int readyNumber(int atLeast) throws IOException {
        Kernel real = Kernel.current().orElseThrow();
        return real.require(Call.FCNTL, readySocket().number(), F_DUPFD, atLeast, 0);
    }

    private FileHandler note(String entry) {
        return (descriptor, mask) -> log.add(entry);
    }

    private int tickNow() {
        return loop.tick(ALL_EVENTS | DONT_WAIT);
    }

    @Nested
    @ParameterizedClass
    @EnumSource(mode = EnumSource.Mode.MATCH_ANY, names = "SELECT|.*_STAND_IN")
    class Each {
        private final Fixture fixture;

        Each(Fixture fixture) {
            this.fixture = fixture;
        }

        @Test
        void rule3ADescriptorThatIsNotOpenIsRefused() throws IOException {
            open(fixture);
            int number = readyNumber(0);
            kernel.close(number);
            Descriptor notOpen = Descriptor.wrap(loop, number);
            assertThatIOException().isThrownBy(() -> notOpen.watch(READABLE, note("read")));
            assertThat(notOpen.watched()).isEqualTo(NONE);
        }

        @Test
        void aDescriptorClosedWhileWatchedIsForgottenAndTheOthersGoOn() throws IOException {
            open(fixture);
            int number = readyNumber(0);
            Descriptor.wrap(loop, number).watch(READABLE, note("closed"));
            readySocket().watch(READABLE, note("open"));
            assertThat(tickNow()).isEqualTo(2);

            kernel.close(number);
            tickNow();
            log.clear();
            tickNow();
            assertThat(log).containsExactly("open");
        }

        @Test
        void rule13TheBarrierHoldsWhenEveryNumberFiresBothWays() throws IOException {
            open(fixture);
            Descriptor last = null;
            for (int i = 0; i < 100; i++) {
                Descriptor.Pair pair = Descriptor.socketPair(loop);
                for (Descriptor end : List.of(pair.first(), pair.second())) {
                    end.write(ByteBuffer.allocate(1));
                    end.watch(READABLE, note("r"));
                    end.watch(WRITABLE | BARRIER, note("w"));
                    last = end;
                }
            }
            loop.resize(last.number() + 1);
            assertThat(tickNow()).isEqualTo(200);
            assertThat(String.join("", log)).isEqualTo("wr".repeat(200));
        }

        @Test
        void rule17AWaitIsGivenToTheNanosecondAndCappedAtADay() throws IOException {
            open(fixture);
            probe.freezeClock();
            probe.replace(
                    fixture.waits.get(0),
                    (call, a, b, c, d, e, f) -> {
                        long timespec = call == Call.KEVENT ? f : e;
                        log.add(Memory.getLong(timespec) + "s " + Memory.getLong(timespec + 8));
                        return -kernel.value(Constant.EINTR);
                    });
            loop.after(Duration.ofDays(36_500), () -> {});
            loop.tick(ALL_EVENTS);
            loop.after(Duration.ofSeconds(2, 345_678), () -> {});
            loop.tick(ALL_EVENTS);
            assertThat(log).containsExactly("86400s 0", "2s 345678");
        }

        @Test
        void rule27WakeUpsAreUsedUpByOnePoll() throws IOException {
            open(fixture);
            for (int i = 0; i < 1000; i++) {
                probe.poller().wakeUp();
            }
            probe.poller().poll(0, (descriptor, mask) -> {});
            loop.after(Duration.ofMillis(20), () -> {});
            assertThat(loop.tick(ALL_EVENTS)).isOne();
        }

        @Test
        void rule30ItsOwnDescriptorsAreCloseOnExec() throws IOException {
            Map<Integer, String> before = ProcessDescriptors.list();
            open(fixture);
            Map<Integer, String> opened = ProcessDescriptors.list();
            opened.entrySet().removeAll(before.entrySet());
            assertThat(opened).isNotEmpty();
            for (int number : opened.keySet()) {
                assertThat(ProcessDescriptors.isCloseOnExec(number)).isTrue();
            }
        }

        @Test
        void anOpeningThatFailsLeavesNothingOpen() throws IOException {
            open(fixture);
            Map<Integer, String> before = ProcessDescriptors.list();
            for (Call failing : probe.systemCalls) {
                if (failing != Call.FCNTL) {
                    Probe refusing = new Probe();
                    refusing.replace(failing, (call, a, b, c, d, e, f) -> -EMFILE);
                    assertThatThrownBy(() -> fixture.open(refusing, 16))
                            .isInstanceOf(IOException.class)
                            .hasMessageStartingWith(failing + ": ");
                }
            }
            assertThat(before).containsAllEntriesOf(ProcessDescriptors.list());
        }
    }

    @Test
    void selectTakesTheLastNumberInItsSetAndRefusesTheNext() throws IOException {
        open(Fixture.SELECT);
        Descriptor beyond = Descriptor.wrap(loop, 1024);
        assertThatIOException()
                .isThrownBy(() -> beyond.watch(READABLE, note("beyond")))
                .withMessage("descriptor 1024 does not fit select's FD_SETSIZE of 1024");
        assertThat(loop.capacity()).isEqualTo(16);

        try (Descriptor last = Descriptor.wrap(loop, readyNumber(1023))) {
            last.watch(READABLE, note("last"));
            tickNow();
        }
        assertThat(log).containsExactly("last");
    }

    @Test
    void kqueueChangesOnlyTheFiltersThatDiffer() throws IOException {
        open(Fixture.MACOS_STAND_IN);
        Descriptor socket = readySocket();
        probe.replace(
                Call.KEVENT,
                (call, a, change, c, d, e, f) -> {
                    log.add(Memory.getShort(change + 8) + ":" + Memory.getShort(change + 10));
                    return kernel.calls().call(call, a, change, c, d, e, f);
                });
        socket.watch(READABLE, note("read"));
        socket.watch(WRITABLE, note("write"));
        socket.unwatch(READABLE);
        socket.unwatch(READABLE | WRITABLE);
        assertThat(log).containsExactly("-1:1", "-2:1", "-1:2", "-2:2");
    }

    @Test
    void rule3KqueueTakesBackTheFirstFilterIfTheSecondIsRefused() throws IOException {
        open(Fixture.FREEBSD_STAND_IN);
        Descriptor.Pair pipe = Descriptor.pipe(loop);
        pipe.first().close();
        assertThatIOException()
                .isThrownBy(() -> pipe.second().watch(READABLE | WRITABLE, note("event")))
                .withMessageMatching("kevent: .+ \\(errno 32\\)");
        probe.poller().poll(0, (descriptor, unused) -> log.add("left over: " + descriptor));
        assertThat(log).isEmpty();
    }

    @Test
    void eventPortsRenewADeliveredDescriptorWithItsCurrentMask() throws IOException {
        open(Fixture.ILLUMOS_STAND_IN);
        Descriptor narrowed = readySocket();
        narrowed.watch(READABLE, note("read"));
        narrowed.watch(WRITABLE, (descriptor, mask) -> narrowed.unwatch(WRITABLE));
        Descriptor dropped = readySocket();
        dropped.watch(READABLE, (descriptor, mask) -> dropped.unwatch(READABLE));
        tickNow();
        tickNow();
        probe.systemCalls.clear();
        probe.poller().poll(0, (descriptor, mask) -> log.add(descriptor + ":" + mask));
        assertThat(log).containsExactly("read", "read", narrowed.number() + ":" + READABLE);
        assertThat(probe.systemCalls).containsExactly(Call.PORT_ASSOCIATE, Call.PORT_GETN);
    }

    @Test
    void eventPortsDissociateOnlyWhatIsAssociated() throws IOException {
        open(Fixture.ILLUMOS_STAND_IN);
        Descriptor delivered = readySocket();
        Descriptor idle = Descriptor.socketPair(loop).first();
        delivered.watch(READABLE, note("read"));
        idle.watch(READABLE, note("never"));
        tickNow();
        delivered.close();
        idle.close();
        assertThat(Collections.frequency(probe.systemCalls, Call.PORT_DISSOCIATE)).isOne();
    }

    @Test
    void eventPortsReportAFailedRenewalAndLoseNoDescriptor() throws IOException {
        open(Fixture.ILLUMOS_STAND_IN);
        readySocket().watch(READABLE, note("read"));
        tickNow();
        probe.replace(
                Call.PORT_ASSOCIATE, (call, a, b, c, d, e, f) -> -kernel.value(Constant.EAGAIN));
        assertThatThrownBy(this::tickNow).hasMessageContaining("port_associate: ");
        probe.restore(Call.PORT_ASSOCIATE);
        assertThat(tickNow()).isOne();
    }
}
