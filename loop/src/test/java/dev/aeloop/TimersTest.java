package dev.aeloop;

import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.poll.Poller.FOREVER;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Timers: rules 20 to 25 of the contract in docs/event-loop.md. */
class TimersTest extends OnEveryBackend {
    /** Makes a timer that is due at once and always asks to run again, with a noted finalizer. */
    private Timer eager(Consumer<Timer> handler) {
        AtomicReference<Timer> self = new AtomicReference<>();
        TimeHandler again =
                () -> {
                    handler.accept(self.get());
                    return 0;
                };
        self.set(loop.schedule(ZERO, again, note("finalizer")));
        return self.get();
    }

    @Test
    void rule20IdsCountUpAndAreNeverReused() {
        List<Long> ids = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            Timer timer = loop.after(ZERO, note("timer"));
            ids.add(timer.id());
            if (i % 2 == 0) {
                timer.cancel();
            }
            tickNow();
        }
        assertThat(ids).isSorted().doesNotHaveDuplicates();

        Timer latest = loop.after(HOUR, note("timer"));
        assertThat(ids).noneMatch(loop::cancelTimer).doesNotContain(latest.id());
        assertThat(latest.isActive()).isTrue();
    }

    @Test
    void rule20TheClockIsMonotonicAndNoTimerFiresEarly() {
        List<Long> times = new ArrayList<>(List.of(loop.nanoTime()));
        for (int i = 0; i < 50; i++) {
            Duration delay = ofNanos(i * 170_000L);
            long earliest = loop.nanoTime() + delay.toNanos();
            loop.after(
                    delay,
                    () -> {
                        times.add(loop.nanoTime());
                        assertThat(times.get(times.size() - 1)).isGreaterThanOrEqualTo(earliest);
                    });
        }
        tickUntil(() -> times.size() == 51);
        assertThat(times).isSorted();
    }

    @Test
    void rule20ATimerIsNotDueOneNanosecondEarly() {
        probe.freezeClock();
        loop.after(HOUR, note("timer"));
        probe.advanceClock(HOUR.minusNanos(1));
        assertThat(tickNow()).isZero();
        probe.advanceClock(ofNanos(1));
        assertThat(tickNow()).isOne();
    }

    @Test
    void rule21DueTimersRunInDeadlineOrderAndTiesInCreationOrder() {
        probe.freezeClock();
        Timer oldest = loop.after(HOUR, note("2a"));
        loop.after(ofMillis(3), note("3"));
        loop.after(ofMillis(2), note("2b"));
        loop.after(ofMillis(1), note("1"));
        loop.after(ofMillis(2), note("2c"));
        oldest.reset(ofMillis(2));
        probe.advanceClock(ofMillis(3));
        tickNow();
        assertThat(log).containsExactly("1", "2a", "2b", "2c", "3");
    }

    @Test
    void rule21ATimerRunsAtMostOnceATick() {
        loop.every(ZERO, note("eager"));
        loop.every(ofMillis(1), note("late"));
        probe.advanceClock(HOUR);
        assertThat(tickNow()).isEqualTo(2);
        assertThat(log).containsExactly("eager", "late");
    }

    @Test
    void rule21AResetPostponesATimerThatWasDueInThisTick() {
        probe.freezeClock();
        AtomicReference<Timer> second = new AtomicReference<>();
        loop.after(ZERO, () -> second.get().reset(HOUR));
        second.set(loop.after(ZERO, note("second")));
        assertThat(tickNow()).isOne();
        probe.advanceClock(HOUR);
        assertThat(tickNow()).isOne();
        assertThat(log).containsExactly("second");
        assertThat(second.get().reset(ZERO)).isFalse();
    }

    @Test
    void rule21ACancelledTimersMemoryIsFreed() {
        assumeOneBackend();
        loop.after(HOUR, note("keeps the heap in use"));
        WeakReference<Timer> timer = new WeakReference<>(loop.after(HOUR, note("timer")));
        assertThat(loop.cancelTimer(timer.get().id())).isTrue();
        System.gc();
        assertThat(timer.get()).isNull();
    }

    @Test
    void rule22ATimerMadeByATimerWaitsForTheNextTick() throws IOException {
        probe.freezeClock();
        readySocket().watch(READABLE, noteEvent("read"));
        loop.after(ZERO, this::noteAndRenew);
        tickNow();
        tickNow();
        assertThat(log).containsExactly("read", "timer", "read", "timer");
    }

    private void noteAndRenew() {
        log.add("timer");
        loop.after(ZERO, this::noteAndRenew);
    }

    @Test
    void rule23TheNextDelayCountsFromTheEndOfTheHandler() {
        probe.freezeClock();
        loop.every(HOUR, () -> probe.advanceClock(Duration.ofMinutes(20)));
        probe.advanceClock(HOUR);
        assertThat(tickNow()).isOne();
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(HOUR.toNanos());
    }

    @Test
    void rule23AResetFromTheHandlerOverridesWhatItReturns() {
        probe.freezeClock();
        eager(self -> self.reset(HOUR));
        tickNow();
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(HOUR.toNanos());
    }

    @Test
    void rule23VeryLongDelaysSaturate() throws IOException {
        probe.advanceClock(HOUR);
        loop.after(ChronoUnit.FOREVER.getDuration(), note("never"));
        loop.after(ofNanos(Long.MAX_VALUE), note("never"));
        loop.after(ZERO, note("never")).reset(Duration.ofDays(1_000_000));
        loop.schedule(ZERO, () -> Long.MAX_VALUE, null);
        assertThat(tickNow()).isOne();
        assertThat(timeoutOfTick(FULL_TICK)).isGreaterThan(Duration.ofDays(100_000).toNanos());

        // The back end must take such a timeout too.
        readySocket().watch(READABLE, noteEvent("read"));
        loop.tick(FULL_TICK);
        assertThat(log).containsExactly("read");
    }

    @Test
    void rule23ANegativeDelayCountsAsNone() {
        loop.after(ChronoUnit.FOREVER.getDuration().negated(), note("timer"));
        assertThat(tickNow()).isOne();
    }

    @Test
    void rule24CancellingTakesEffectAtOnce() {
        Timer timer = loop.after(HOUR, note("never"));
        assertThat(timer.cancel()).isTrue();
        assertThat(timer.isActive()).isFalse();
        assertThat(timer.cancel()).isFalse();
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(FOREVER);
    }

    @Test
    void rule24ATimerThatIsDueInThisTickCanBeCancelled() {
        AtomicReference<Timer> second = new AtomicReference<>();
        loop.after(ZERO, () -> second.get().cancel());
        second.set(loop.after(ZERO, note("never")));
        assertThat(tickNow()).isOne();
        assertThat(log).isEmpty();
    }

    @Test
    void rule24AHandlerCanCancelItsOwnTimerWhateverItReturns() {
        eager(self -> log.add(self.cancel() + " " + self.isActive() + " " + self.reset(ZERO)));
        assertThat(tickNow()).isOne();
        assertThat(tickNow()).isZero();
        assertThat(log).containsExactly("true false false", "finalizer");
    }

    @Test
    void rule25AFinalizerRunsOnceHoweverItsTimerEnds() {
        loop.schedule(ZERO, () -> Timer.NO_MORE, note("ended"));
        Timer cancelled = loop.schedule(HOUR, () -> 0, note("cancelled"));
        cancelled.cancel();
        cancelled.cancel();
        loop.schedule(HOUR, () -> 0, note("closed"));
        tickNow();
        tickNow();
        loop.close();
        assertThat(log).containsExactlyInAnyOrder("ended", "cancelled", "closed");
    }

    @Test
    void rule25AFinalizerNeverRunsDuringItsHandlerEvenInANestedTick() {
        eager(self -> {
            self.cancel();
            timeoutOfTick(FULL_TICK);
            loop.close();
            log.add("handler ends");
        });
        tickNow();
        assertThat(log).containsExactly("handler ends", "finalizer");
    }

    @Test
    void rule25AFinalizerRunsBeforeTheLoopNextSleeps() {
        loop.beforeSleep(loop.schedule(HOUR, () -> 0, note("finalizer"))::cancel);
        probe.intercept("poll", unused -> log.add("poll"));
        timeoutOfTick(FULL_TICK);
        assertThat(log).containsExactly("finalizer", "poll");
    }

    @Test
    void rule25AFinalizerThatIsStillOwedRunsAsTheLoopCloses() {
        eager(unused -> {}).cancel();
        loop.close();
        assertThat(log).containsExactly("finalizer");
    }
}
