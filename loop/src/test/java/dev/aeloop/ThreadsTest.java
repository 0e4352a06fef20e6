package dev.aeloop;

import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Fixture.Ability.REAL_TIME;
import static dev.aeloop.Testing.startDaemon;
import static dev.aeloop.poll.Poller.FOREVER;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** Ownership and wake-ups: rules 26 and 27 of the contract in docs/event-loop.md. */
class ThreadsTest extends OnEveryBackend {
    /** Returns what {@code work} threw on a new thread, once that thread has ended. */
    private static Throwable runOn(ThreadFactory factory, ThrowingCallable work) {
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        Thread thread = factory.newThread(() -> thrown.complete(catchThrowable(work)));
        thread.start();
        assertThat(catchThrowable(thread::join)).isNull();
        return thrown.join();
    }

    private static Throwable elsewhere(ThrowingCallable work) {
        return runOn(body -> new Thread(body, "stranger"), work);
    }

    /** Acts from another thread once the loop has gone to sleep. */
    private void duringNextWait(Runnable action) {
        probe.intercept(
                "poll",
                unused -> {
                    probe.restore("poll");
                    startDaemon(() -> {
                        LockSupport.parkNanos(5_000_000);
                        action.run();
                    });
                });
    }

    /** Runs the loop, which has to be woken: nothing else is due within the test's patience. */
    private void runUntilStopped() {
        long start = loop.nanoTime();
        Timer rescue = loop.after(PATIENCE, loop::stop);
        loop.run();
        rescue.cancel();
        assertThat(loop.nanoTime() - start).isLessThan(PATIENCE.toNanos());
    }

    @Test
    void rule26AnyThreadMaySetALoopUpAndTheFirstToTickOwnsIt() {
        assertThat(elsewhere(() -> readySocket().watch(READABLE, noteEvent("read")))).isNull();
        assertThat(elsewhere(() -> loop.after(ZERO, note("timer")))).isNull();
        assertThat(tickNow()).isEqualTo(2);
        assertThat(elsewhere(this::tickNow)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void rule26MisuseFailsAtOnceAndNamesBothThreads() throws IOException {
        Descriptor socket = idleSocket();
        Timer timer = loop.after(HOUR, note("timer"));
        Listener listener = Listener.open(loop, ANY_PORT, unused -> {});
        Connection connection = link().near();
        List<ThrowingCallable> misuses =
                List.of(
                        loop::run,
                        loop::close,
                        loop::capacity,
                        loop::nanoTime,
                        () -> loop.tick(0),
                        () -> loop.resize(2048),
                        () -> loop.setDontWait(true),
                        () -> loop.setCapacityFixed(true),
                        () -> loop.beforeSleep(null),
                        () -> loop.afterSleep(null),
                        () -> loop.onError(unused -> {}),
                        () -> loop.after(ZERO, () -> {}),
                        () -> loop.cancelTimer(0),
                        timer::cancel,
                        timer::id,
                        () -> timer.reset(ZERO),
                        () -> Descriptor.pipe(loop),
                        () -> socket.watch(READABLE, noteEvent("read")),
                        () -> socket.unwatch(READABLE),
                        () -> socket.write(ByteBuffer.allocate(1)),
                        socket::watched,
                        socket::close,
                        () -> Listener.open(loop, ANY_PORT, unused -> {}),
                        listener::close,
                        () -> Connection.connect(loop, listener.address(), HOUR),
                        () -> connection.write(bytes("x")),
                        () -> connection.onData(unused -> {}),
                        () -> connection.holdOutput(true),
                        () -> connection.setNoDelay(false),
                        connection::pauseReading,
                        connection::resumeReading,
                        connection::redeliver,
                        connection::shutdownOutput,
                        connection::closeAfterFlush,
                        connection::close);
        for (ThrowingCallable misuse : misuses) {
            assertThat(elsewhere(misuse))
                    .as("misuse %d", misuses.indexOf(misuse))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContainingAll(Thread.currentThread().getName(), "stranger");
        }
    }

    @Test
    void rule26ExecuteStopAndStatisticsAreForAnyThread() throws IOException {
        readySocket().watch(READABLE, noteEvent("read"));
        loop.after(ZERO, note("timer"));
        tickNow();
        Thread owner = Thread.currentThread();
        assertThat(elsewhere(() -> loop.execute(() -> log.add("" + Thread.currentThread()))))
                .isNull();
        tickNow();
        assertThat(log).endsWith("" + owner);

        assertThat(elsewhere(() -> log.add(loop.stats().toString()))).isNull();
        assertThat(log).endsWith("2 ticks, 2 file events, 1 timer events, 1 tasks");
        assertThat(elsewhere(loop::stop)).isNull();
        runUntilStopped();
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void rule26OnlyNativeBackEndsRefuseAVirtualThread() throws ReflectiveOperationException {
        // By reflection, since the tests are compiled for Java 17.
        Method ofVirtual = Thread.class.getMethod("ofVirtual");
        Object factory =
                ofVirtual.getReturnType().getMethod("factory").invoke(ofVirtual.invoke(null));
        Throwable thrown = runOn((ThreadFactory) factory, this::tickNow);
        if (fixture.has(Fixture.Ability.SYSTEM_CALLS)) {
            assertThat(thrown)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("virtual thread");
            assertThat(tickNow()).isZero();
        } else {
            assertThat(thrown).isNull();
        }
    }

    @Test
    void rule26AnyThreadMayCloseALoopWhoseThreadHasEnded() throws IOException {
        idleSocket();
        assertThat(elsewhere(this::tickNow)).isNull();
        loop.close();
        assertThat(probe.openDescriptors).isEmpty();
    }

    @Test
    void rule26RunCannotBeNested() {
        loop.execute(loop::run);
        tickNow();
        assertThat(takeErrors()).singleElement().asString().contains("running already");
    }

    @Test
    void rule27ATaskEndsAWait() {
        assume(REAL_TIME);
        duringNextWait(() -> loop.execute(loop::stop));
        runUntilStopped();
    }

    @Test
    void rule27AStopEndsAWait() {
        assume(REAL_TIME);
        duringNextWait(loop::stop);
        runUntilStopped();
    }

    @Test
    void rule27AWakeUpSentDuringBeforeSleepIsNotLost() {
        loop.beforeSleep(() -> elsewhere(() -> loop.execute(loop::stop)));
        runUntilStopped();
    }

    @Test
    void rule27AWakeUpSentJustBeforeThePollIsNotLostAndIsThenUsedUp() {
        probe.intercept("poll", unused -> elsewhere(loop::stop));
        runUntilStopped();

        probe.restore("poll");
        loop.after(Duration.ofMillis(2), note("timer"));
        assertThat(loop.tick(FULL_TICK)).isOne();
    }

    @Test
    void rule27NoWakeUpIsLostInAStreamOfThem() {
        assume(REAL_TIME);
        Semaphore ran = new Semaphore(0);
        startDaemon(() -> {
            for (int i = 0; i < 500; i++) {
                String entry = "task " + i;
                loop.execute(note(entry));
                loop.execute(ran::release);
                ran.acquireUninterruptibly();
            }
            loop.stop();
        });
        runUntilStopped();
        assertThat(log).isEqualTo(IntStream.range(0, 500).mapToObj(i -> "task " + i).toList());
    }

    @Test
    void rule27AStopJustBeforeRunIsKeptAndRunConsumesIt() {
        loop.stop();
        runUntilStopped();
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(FOREVER);

        loop.after(ZERO, note("second run"));
        loop.after(ZERO, loop::stop);
        runUntilStopped();
        assertThat(log).containsExactly("second run");
    }

    @Test
    void rule27AStopThatRacesWithCloseNeverReachesAClosedPoller() throws InterruptedException {
        closeWhileWaking(loop::stop);
    }

    @Test
    void rule27ATaskThatRacesWithCloseRunsOrIsRejected() throws InterruptedException {
        closeWhileWaking(() -> loop.execute(note("task")));
        assertThat(log).containsExactly("task");
        assertThatThrownBy(() -> loop.execute(note("too late")))
                .isInstanceOf(RejectedExecutionException.class);
    }

    /** Closes the loop between a sender's decision to wake it and the write that does so. */
    private void closeWhileWaking(Runnable wake) throws InterruptedException {
        Thread sender = new Thread(wake);
        Semaphore decided = new Semaphore(0);
        probe.intercept(
                "wakeUp",
                unused -> {
                    decided.release();
                    LockSupport.parkNanos(30_000_000);
                });
        probe.intercept(
                "poll",
                unused -> {
                    sender.start();
                    decided.acquireUninterruptibly();
                });
        timeoutOfTick(FULL_TICK);
        loop.close();
        sender.join();
        assertThat(probe.violations).isEmpty();
    }

    @Test
    void rule27AnInterruptStopsTheLoopEachTimeAndStaysSet() throws IOException {
        assume(REAL_TIME);
        Link link = link();
        for (int i = 0; i < 2; i++) {
            duringNextWait(Thread.currentThread()::interrupt);
            runUntilStopped();
            assertThat(Thread.interrupted()).isTrue();
        }
        link.near().write(bytes("still open"));
        awaitText(collect(link.far()), "still open");
    }

    @Test
    void rule27AnInterruptBeforeRunStopsItAndStillFlushes() throws IOException {
        Link link = link();
        link.near().write(bytes("x"));
        Thread.currentThread().interrupt();
        runUntilStopped();
        assertThat(link.near().queuedBytes()).isZero();
        assertThat(link.near().isOpen()).isTrue();
    }
}
