package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.poll.Poller;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The loop's timers against a map of deadlines that is sorted afresh for each tick. */
class TimersPropertyTest extends OnEveryBackend {
    private final List<Timer> timers = new ArrayList<>();
    private final List<Long> periods = new ArrayList<>();
    private final Map<Integer, Long> deadlines = new TreeMap<>();
    private final List<Integer> ran = new ArrayList<>();
    private int finalized;
    private Random random;

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void rule21HoldsForAnyMixOfAddsResetsAndCancels(long seed) {
        random = new Random(seed);
        probe.freezeClock();
        for (int round = 0; round < 120; round++) {
            // The heap grows for a while and then shrinks, to cross its sizes both ways.
            int adds = round % 60 < 20 ? 50 : 1;
            for (int i = 0; i < adds; i++) {
                add();
            }
            for (int i = 0; i < 60; i++) {
                resetOrCancel(random.nextInt(timers.size()));
            }
            probe.advanceClock(Duration.ofNanos(random.nextInt(8)));
            checkTick();
        }
        loop.close();
        assertThat(finalized).isEqualTo(timers.size());
    }

    /** The range is small, so that ties are common. */
    private long anyDelayNanos() {
        return random.nextInt(80);
    }

    private void add() {
        int index = timers.size();
        long delay = anyDelayNanos();
        long period = random.nextInt(10) == 0 ? anyDelayNanos() : Timer.NO_MORE;
        TimeHandler handler =
                () -> {
                    ran.add(index);
                    return period;
                };
        timers.add(loop.schedule(Duration.ofNanos(delay), handler, () -> finalized++));
        periods.add(period);
        deadlines.put(index, loop.nanoTime() + delay);
    }

    private void resetOrCancel(int index) {
        Timer timer = timers.get(index);
        if (random.nextBoolean()) {
            long delay = anyDelayNanos();
            assertThat(timer.reset(Duration.ofNanos(delay)))
                    .isEqualTo(deadlines.replace(index, loop.nanoTime() + delay) != null);
        } else {
            assertThat(random.nextBoolean() ? timer.cancel() : loop.cancelTimer(timer.id()))
                    .isEqualTo(deadlines.remove(index) != null);
        }
    }

    private void checkTick() {
        long now = loop.nanoTime();
        long timeout =
                deadlines.values().stream()
                        .mapToLong(deadline -> Math.max(deadline - now, 0))
                        .min()
                        .orElse(Poller.FOREVER);
        List<Integer> due =
                deadlines.keySet().stream()
                        .filter(index -> deadlines.get(index) <= now)
                        .sorted(Comparator.comparing(deadlines::get))
                        .toList();
        for (int index : due) {
            long period = periods.get(index);
            deadlines.compute(
                    index,
                    (unusedInteger, unusedLong) -> period == Timer.NO_MORE ? null : now + period);
        }

        ran.clear();
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(timeout);
        assertThat(ran).isEqualTo(due);
        assertThat(finalized).isEqualTo(timers.size() - deadlines.size());
    }
}
