package dev.aeloop;

import static dev.aeloop.Descriptor.READABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.net.UdpSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Statistics and slow handlers. The clock is frozen, so each handler sets its own duration. */
class MonitorTest extends OnEveryBackend {
    private static final Duration THRESHOLD = Duration.ofMillis(50);
    private static final String BLOCKED = "the loop was blocked for 70.0 ms by the ";
    private static final String LAMBDA = ": a lambda in dev.aeloop.MonitorTest";

    private final Logger logger = Logger.getLogger("dev.aeloop");

    @BeforeEach
    void monitor() {
        logger.setFilter(line -> !log.add(line.getMessage()));
        probe.freezeClock();
        loop.monitor(THRESHOLD);
    }

    @AfterEach
    void restoreLogger() {
        logger.setFilter(null);
    }

    private void work(int millis) {
        probe.advanceClock(Duration.ofMillis(millis));
    }

    private void block() {
        work(70);
    }

    private void expectWarning(String culprit) {
        tickUntil(() -> !log.isEmpty());
        assertThat(log).containsExactly(BLOCKED + culprit);
        log.clear();
    }

    private final class Backup implements Runnable {
        @Override
        public void run() {
            block();
        }
    }

    @Test
    void aSlowTaskOrTimerIsNamed() {
        loop.execute(new Backup());
        expectWarning("task: dev.aeloop.MonitorTest$Backup");
        var unused = loop.submit(() -> 1).thenRun(this::block);
        expectWarning("task" + LAMBDA);
        var unusedCompletableFuture = loop.offload(() -> 1).thenRun(this::block);
        expectWarning("task" + LAMBDA);
        Timer timer = loop.after(Duration.ZERO, this::block);
        expectWarning("handler of " + timer + LAMBDA);
        loop.schedule(HOUR, () -> 0, this::block).cancel();
        expectWarning("finalizer" + LAMBDA);
        assertThat(loop.stats().slowHandlers()).isEqualTo(5);
    }

    @Test
    void aSlowHookIsNamed() {
        loop.beforeSleep(this::block);
        loop.afterSleep(this::block);
        timeoutOfTick(FULL_TICK);
        assertThat(log)
                .containsExactly(
                        BLOCKED + "before-sleep hook" + LAMBDA,
                        BLOCKED + "after-sleep hook" + LAMBDA);
    }

    @Test
    void aSlowFileHandlerIsNamedAlsoIfItThrows() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(
                READABLE,
                (descriptor, mask) -> {
                    block();
                    throw new IOException("too slow");
                });
        expectWarning("handler of " + socket + LAMBDA);
        assertThat(takeErrors()).hasSize(1);
    }

    @Test
    void aSlowSocketHandlerIsNamedWithItsSocket() throws IOException {
        UdpSocket udp = UdpSocket.open(loop, (InetSocketAddress) ANY_PORT);
        udp.onData((unusedByteBuffer, unusedInetSocketAddress) -> block());
        udp.send(bytes("x"), udp.address());
        expectWarning("data handler of " + udp + LAMBDA);

        Link link = link();
        link.near().onClose(() -> work(40));
        link.near()
                .onData(unused -> {
                    work(30);
                    link.near().close();
                });
        link.far().write(bytes("x"));
        expectWarning("data handler of " + link.near() + LAMBDA);
    }

    @Test
    void quickHandlersDoNotAddUp() {
        IntStream.range(0, 3).forEach(unused -> loop.execute(() -> work(49)));
        tickNow();
        assertThat(log).isEmpty();
    }

    @Test
    void aHandlerThatTicksIsBlamedOnlyForItsTimeBetweenTicks() {
        loop.execute(() -> {
            work(40);
            tickNow();
            work(40);
            loop.after(Duration.ZERO, new Backup());
            tickNow();
            block();
        });
        tickNow();
        assertThat(log)
                .containsExactly(
                        BLOCKED + "handler of timer 0: dev.aeloop.MonitorTest$Backup",
                        BLOCKED + "task" + LAMBDA);
    }

    @Test
    void theBusyShareLeavesOutWaitsAndTheTimeBetweenTicks() {
        probe.intercept("poll", unused -> work(30));
        loop.afterSleep(() -> work(10));
        timeoutOfTick(FULL_TICK);
        work(1000);
        timeoutOfTick(FULL_TICK);
        LoopStats earlier = loop.stats();
        assertThat(earlier.busyShare()).isEqualTo(0.25);

        loop.afterSleep(() -> work(30));
        timeoutOfTick(FULL_TICK);
        LoopStats interval = loop.stats().since(earlier);
        assertThat(interval.busyShare()).isEqualTo(0.5);
        assertThat(interval.ticks()).isOne();
    }

    @Test
    void aTimerIsLateUntilItsOwnHandlerStarts() {
        loop.after(Duration.ofMillis(5), () -> work(4));
        loop.after(Duration.ofMillis(5), () -> {});
        work(7);
        tickNow();
        assertThat(loop.stats().meanTimerLateness()).isEqualTo(Duration.ofMillis(4));
        assertThat(loop.stats().maxTimerLateness()).isEqualTo(Duration.ofMillis(6));
        assertThat(loop.stats())
                .hasToString(
                        "1 ticks, 0 file events, 2 timer events, 0 tasks, 100.0% busy,"
                                + " timers 4.000 ms late (6.000 at worst), 0 slow handlers");
    }

    @Test
    void turnedOffItReadsNoClock() throws IOException {
        loop.execute(() -> loop.monitor(null));
        tickNow();
        readySocket().watch(READABLE, (descriptor, mask) -> block());
        loop.execute(this::block);
        probe.intercept("nanoTime", unused -> log.add("read the clock"));
        assertThat(tickNow()).isOne();
        assertThat(log).isEmpty();
        assertThat(loop.stats().busyShare()).isZero();
    }

    @Test
    void theThresholdMustBePositive() {
        assertThatThrownBy(() -> loop.monitor(Duration.ZERO))
                .hasMessage("threshold PT0S is not positive");
    }
}
