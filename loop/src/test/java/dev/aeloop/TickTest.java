package dev.aeloop;

import static dev.aeloop.Descriptor.BARRIER;
import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Descriptor.WRITABLE;
import static dev.aeloop.EventLoop.ALL_EVENTS;
import static dev.aeloop.EventLoop.CALL_AFTER_SLEEP;
import static dev.aeloop.EventLoop.CALL_BEFORE_SLEEP;
import static dev.aeloop.EventLoop.DONT_WAIT;
import static dev.aeloop.EventLoop.FILE_EVENTS;
import static dev.aeloop.EventLoop.TIME_EVENTS;
import static dev.aeloop.Fixture.Ability.RAW_DESCRIPTORS;
import static dev.aeloop.Fixture.Ability.SYSTEM_CALLS;
import static dev.aeloop.poll.Poller.FOREVER;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.net.Listener;
import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** One tick: rules 7 to 18 of the contract in docs/event-loop.md. */
class TickTest extends OnEveryBackend {
    private static final int HOOKS = CALL_BEFORE_SLEEP | CALL_AFTER_SLEEP;

    private void noteHooksAndPoll() {
        loop.beforeSleep(note("before"));
        probe.intercept("poll", unused -> log.add("poll"));
        loop.afterSleep(note("after"));
    }

    @Test
    void rule7ATickWithNeitherKindOfEventDoesNothing() throws IOException {
        noteHooksAndPoll();
        readySocket().watch(READABLE, noteEvent("read"));
        loop.after(ZERO, note("timer"));
        loop.execute(note("task"));
        assertThat(loop.tick(0)).isZero();
        assertThat(loop.tick(HOOKS | DONT_WAIT)).isZero();
        assertThat(log).isEmpty();
    }

    @Test
    void rule8WithNothingWatchedOnlyAWaitForTimersRunsTheHooksAndThePoll() {
        noteHooksAndPoll();
        loop.after(ZERO, note("timer"));
        loop.tick(FILE_EVENTS | HOOKS);
        loop.tick(ALL_EVENTS | DONT_WAIT | HOOKS);
        assertThat(log).containsExactly("timer");

        loop.after(ZERO, note("timer"));
        loop.tick(TIME_EVENTS | HOOKS);
        assertThat(log).containsExactly("timer", "before", "poll", "after", "timer");
    }

    @Test
    void rule8AWatchedDescriptorRunsTheHooksAndThePoll() throws IOException {
        Descriptor socket = idleSocket();
        socket.watch(READABLE, noteEvent("read"));
        checkPolledUntil(() -> socket.unwatch(READABLE));
    }

    @Test
    void rule8AListenerCountsAsWatched() throws IOException {
        checkPolledUntil(Listener.open(loop, ANY_PORT, unused -> {})::close);
    }

    @Test
    void rule8AConnectionCountsAsWatchedEvenIfItDoesNotRead() throws IOException {
        Link link = link();
        link.far().close();
        checkPolledUntil(link.near()::close);
    }

    private void checkPolledUntil(Runnable removal) {
        noteHooksAndPoll();
        tickNow();
        removal.run();
        tickNow();
        assertThat(log).containsExactly("before", "poll", "after");
    }

    @Test
    void rule9ThePhasesRunInOrder() throws IOException {
        Link link = link();
        loop.after(ZERO, note("timer"));
        loop.execute(note("task"));
        readySocket().watch(READABLE, noteEvent("file"));
        link.near().write(bytes("x"));
        probe.intercept("send", unused -> log.add("flush"));
        noteHooksAndPoll();

        loop.tick(FULL_TICK);
        assertThat(log)
                .containsExactly("before", "flush", "poll", "after", "file", "task", "timer");
    }

    @Test
    void rule9EachHookNeedsItsFlag() {
        noteHooksAndPoll();
        timeoutOfTick(ALL_EVENTS);
        timeoutOfTick(ALL_EVENTS | CALL_BEFORE_SLEEP);
        timeoutOfTick(ALL_EVENTS | CALL_AFTER_SLEEP);
        assertThat(log).containsExactly("poll", "before", "poll", "poll", "after");
    }

    @Test
    void rule9TheTasksAreThoseQueuedWhenTheirPhaseBegan() throws IOException {
        loop.execute(() -> loop.execute(note("from a task")));
        readySocket()
                .watch(
                        READABLE,
                        (socket, unused) -> {
                            readByte(socket);
                            loop.execute(note("from a handler"));
                        });
        tickNow();
        assertThat(log).containsExactly("from a handler");
        tickNow();
        assertThat(log).containsExactly("from a handler", "from a task");
    }

    @Test
    void rule9ANestedTickRunsNoTaskAndDoesNotSpinOnThem() {
        loop.execute(() -> log.add("nested timeout " + timeoutOfTick(FULL_TICK)));
        loop.execute(note("second task"));
        tickNow();
        assertThat(log).containsExactly("nested timeout " + FOREVER, "second task");
    }

    @Test
    void rule10TheTimeoutIsWorkedOutAfterBeforeSleep() {
        probe.freezeClock();
        loop.after(HOUR, note("timer"));
        loop.beforeSleep(() -> probe.advanceClock(Duration.ofMinutes(20)));
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(Duration.ofMinutes(40).toNanos());

        loop.beforeSleep(() -> loop.after(Duration.ofNanos(1234), note("sooner")));
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(1234);
    }

    @Test
    void rule10TheDontWaitFlagMakesTheTimeoutZero() throws IOException {
        idleSocket().watch(READABLE, noteEvent("read"));
        assertThat(timeoutOfTick(FULL_TICK | DONT_WAIT)).isZero();
    }

    @Test
    void rule10TheDontWaitSettingMakesTheTimeoutZeroEvenFromBeforeSleep() {
        loop.beforeSleep(() -> loop.setDontWait(true));
        assertThat(timeoutOfTick(FULL_TICK)).isZero();
        loop.beforeSleep(() -> loop.setDontWait(false));
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(FOREVER);
    }

    @Test
    void rule10APendingStopMakesTheTimeoutZero() {
        loop.beforeSleep(loop::stop);
        assertThat(timeoutOfTick(FULL_TICK)).isZero();
    }

    @Test
    void rule10AQueuedTaskMakesTheTimeoutZero() {
        loop.beforeSleep(() -> loop.execute(note("task")));
        assertThat(timeoutOfTick(FULL_TICK)).isZero();
    }

    @Test
    void rule10BufferedInputMakesTheTimeoutZeroOnceItIsToBeOfferedAgain() throws IOException {
        Link link = link();
        link.near().onData(unused -> log.add("offered"));
        link.far().write(bytes("x"));
        tickUntil(() -> !log.isEmpty());
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(FOREVER);

        loop.beforeSleep(link.near()::redeliver);
        assertThat(timeoutOfTick(FULL_TICK)).isZero();
        assertThat(log).containsExactly("offered", "offered");
    }

    @Test
    void rule10TheTimeoutIsThatOfTheFirstTimerThatIsNotRunning() {
        probe.freezeClock();
        loop.after(HOUR.multipliedBy(2), note("last"));
        loop.after(HOUR, note("later"));
        loop.every(ZERO, () -> log.add("nested timeout " + timeoutOfTick(FULL_TICK)));
        assertThat(timeoutOfTick(FULL_TICK)).isZero();
        assertThat(log).containsExactly("nested timeout " + HOUR.toNanos());
    }

    @Test
    void rule10OtherwiseTheWaitIsForEver() throws IOException {
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(FOREVER);

        idleSocket().watch(READABLE, noteEvent("read"));
        loop.after(ZERO, note("timer"));
        assertThat(timeoutOfTick(FILE_EVENTS)).isEqualTo(FOREVER);
        assertThat(log).isEmpty();
    }

    @Test
    void rule11WithoutFileEventsAReadyDescriptorEndsTheWaitButIsNotServed() throws IOException {
        readySocket().watch(READABLE, noteEvent("read"));
        loop.after(PATIENCE, note("timer"));
        assertThat(loop.tick(TIME_EVENTS)).isZero();
        assertThat(log).isEmpty();

        assertThat(loop.tick(FILE_EVENTS)).isOne();
        assertThat(log).containsExactly("read");
    }

    @Test
    void rule11ATickCountsDescriptorsAndTimersButNotHandlersOrTasks() throws IOException {
        Descriptor both = readySocket();
        both.watch(READABLE, noteEvent("read"));
        both.watch(WRITABLE, noteEvent("write"));
        readySocket().watch(READABLE, noteEvent("read"));
        idleSocket().watch(READABLE, noteEvent("never"));
        loop.after(ZERO, note("timer"));
        loop.after(HOUR, note("never"));
        loop.execute(note("task"));
        assertThat(tickNow()).isEqualTo(3);
        assertThat(log).hasSize(5);
    }

    @Test
    void rule12ADescriptorFiresForAsLongAsItIsReady() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(READABLE, noteEvent("read"));
        for (int i = 0; i < 3; i++) {
            assertThat(loop.tick(FULL_TICK)).isOne();
        }
        readByte(socket);
        assertThat(tickNow()).isZero();
    }

    @Test
    void rule12ReadRunsBeforeWrite() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(WRITABLE, noteEvent("write"));
        socket.watch(READABLE, noteEvent("read"));
        tickNow();
        assertThat(log).containsExactly("read", "write");
    }

    @Test
    void rule13WithTheBarrierAReplyWaitsForTheNextBeforeSleep() throws IOException {
        loop.beforeSleep(note("sync"));
        Descriptor socket = readySocket();
        socket.watch(
                READABLE,
                (descriptor, mask) -> {
                    readByte(socket);
                    log.add("read");
                });
        socket.watch(WRITABLE | BARRIER, noteEvent("write"));
        tickNow();
        tickNow();
        assertThat(log).containsExactly("sync", "write", "read", "sync", "write");
    }

    @Test
    void rule14OneHandlerOfBothDirectionsIsCalledOnceWithTheWholeMask() throws IOException {
        FileHandler handler = (unused, mask) -> log.add("mask " + mask);
        Descriptor socket = readySocket();
        socket.watch(READABLE, handler);
        socket.watch(WRITABLE, handler);
        tickNow();
        socket.watch(BARRIER, handler);
        tickNow();
        readByte(socket);
        tickNow();
        assertThat(log).containsExactly("mask 3", "mask 3", "mask 2");
    }

    @Test
    void rule15AHangUpFiresBothDirections() throws IOException {
        Descriptor.Pair pair = Descriptor.socketPair(loop);
        fill(pair.first());
        pair.first().watch(READABLE, noteEvent("read"));
        pair.first().watch(WRITABLE, noteEvent("write"));
        assertThat(tickNow()).isZero();

        pair.second().close();
        tickUntil(() -> !log.isEmpty());
        assertThat(log).containsExactly("read", "write");
    }

    @Test
    void rule15AHangUpWithNoDataReachesTheReader() throws IOException {
        Descriptor.Pair pipe = Descriptor.pipe(loop);
        pipe.first().watch(READABLE, noteEvent("read"));
        pipe.second().close();
        tickUntil(() -> !log.isEmpty());
        assertThat(log).containsExactly("read");
    }

    @Test
    void rule15AnErrorWithNoRoomReachesTheWriter() throws IOException {
        Descriptor.Pair pipe = Descriptor.pipe(loop);
        fill(pipe.second());
        pipe.second().watch(WRITABLE, noteEvent("write"));
        pipe.first().close();
        tickUntil(() -> !log.isEmpty());
        assertThat(log).containsExactly("write");
    }

    @Test
    void rule15AnErrorFiresEvenADirectionThatAPipeLacks() throws IOException {
        assume(RAW_DESCRIPTORS);
        Descriptor.Pair pipe = Descriptor.pipe(loop);
        pipe.second().watch(READABLE, noteEvent("read"));
        pipe.first().close();
        tickUntil(() -> !log.isEmpty());
        assertThat(log).containsExactly("read");
    }

    private static void fill(Descriptor descriptor) throws IOException {
        ByteBuffer block = ByteBuffer.allocate(64 * 1024);
        int count;
        do {
            count = descriptor.write(block.clear());
        } while (count > 0);
    }

    @Test
    void rule16ADescriptorUnwatchedEarlierInTheTickDoesNotFire() throws IOException {
        List<Descriptor> sockets = List.of(readySocket(), readySocket());
        for (Descriptor socket : sockets) {
            socket.watch(
                    READABLE,
                    (descriptor, mask) -> {
                        log.add("read");
                        sockets.forEach(each -> each.unwatch(READABLE));
                    });
        }
        assertThat(tickNow()).isOne();
        assertThat(log).containsExactly("read");
    }

    @Test
    void rule16ADirectionUnwatchedByTheOthersHandlerDoesNotFire() throws IOException {
        Descriptor plain = readySocket();
        plain.watch(READABLE, (descriptor, mask) -> plain.unwatch(WRITABLE));
        plain.watch(WRITABLE, noteEvent("write"));
        Descriptor barred = readySocket();
        barred.watch(READABLE, noteEvent("read"));
        barred.watch(WRITABLE | BARRIER, (descriptor, mask) -> barred.unwatch(READABLE));
        assertThat(tickNow()).isEqualTo(2);
        assertThat(log).isEmpty();
    }

    @Test
    void rule16AfterSleepCanUnwatchWhatHasFired() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(READABLE, noteEvent("read"));
        loop.afterSleep(() -> socket.unwatch(READABLE));
        assertThat(tickNow()).isZero();
        assertThat(log).isEmpty();
    }

    @Test
    void rule16AnOldEventDoesNotReachANewUserOfItsNumber() throws IOException {
        Descriptor one = readySocket();
        Descriptor two = readySocket();
        one.watch(READABLE, (descriptor, mask) -> replace(two));
        two.watch(READABLE, (descriptor, mask) -> replace(one));
        assertThat(tickNow()).isOne();
        assertThat(log).isEmpty();
    }

    /** The lowest free number is given out first, so this opens sockets until it is taken. */
    private void replace(Descriptor old) throws IOException {
        old.close();
        Descriptor.Pair pair;
        do {
            pair = Descriptor.socketPair(loop);
            pair.first().watch(READABLE, noteEvent("new"));
            pair.second().watch(READABLE, noteEvent("new"));
        } while (pair.second().number() < old.number());
    }

    @Test
    void rule17AWaitIsNeverRoundedDown() {
        for (long micros : new long[] {1, 300, 999, 1001, 1500, 2999}) {
            loop.after(Duration.ofNanos(micros * 1000), note("timer"));
            assertThat(loop.tick(FULL_TICK)).as("timers served after %d µs", micros).isOne();
        }
    }

    @Test
    void rule18AnInterruptedPollHasNoEventsAndTimersStayOnTime() throws IOException {
        assume(SYSTEM_CALLS);
        probe.freezeClock();
        readySocket().watch(READABLE, noteEvent("read"));
        tickNow();
        log.clear();

        loop.after(HOUR, note("timer"));
        loop.afterSleep(note("after"));
        probe.intercept("poll", unused -> probe.advanceClock(HOUR.dividedBy(2)));
        for (Call wait : fixture.waits) {
            probe.replace(wait, (call, a, b, c, d, e, f) -> -probe.kernel().value(Constant.EINTR));
        }
        assertThat(loop.tick(FULL_TICK)).isZero();
        assertThat(loop.tick(FULL_TICK)).isOne();
        assertThat(probe.timeoutsNanos).endsWith(HOUR.toNanos(), HOUR.toNanos() / 2);
        assertThat(log).containsExactly("after", "after", "timer");
        fixture.waits.forEach(probe::restore);
    }
}
