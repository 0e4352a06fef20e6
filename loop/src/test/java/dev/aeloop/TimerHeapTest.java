package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class TimerHeapTest {
    private final TimerHeap heap = new TimerHeap();
    private final Random random = new Random(1);

    private Timer timer(int id) {
        Timer timer = new Timer(null, id, () -> 0, null);
        timer.deadlineNanos = random.nextInt(1000);
        return timer;
    }

    @Test
    void rule21TheHeapAgreesWithASortedSet() {
        TreeSet<Timer> model =
                new TreeSet<>(
                        Comparator.<Timer>comparingLong(timer -> timer.deadlineNanos)
                                .thenComparingLong(timer -> timer.id));
        for (int step = 0; step < 100_000; step++) {
            Timer fresh = timer(step);
            Timer chosen = model.floor(fresh);
            boolean growing = step % 20_000 < 8_000;
            int choice = random.nextInt(growing ? 7 : 3);
            if (chosen == null || choice > 2) {
                heap.add(fresh);
                model.add(fresh);
            } else if (choice == 0) {
                assertThat(heap.firstDeadlineNanos()).isEqualTo(model.first().deadlineNanos);
                assertThat(heap.removeFirst()).isSameAs(model.pollFirst());
            } else if (choice == 1) {
                heap.remove(chosen);
                model.remove(chosen);
            } else {
                model.remove(chosen);
                chosen.deadlineNanos = random.nextInt(1000);
                heap.update(chosen);
                model.add(chosen);
            }
            heap.trim();
        }
        model.forEach(timer -> assertThat(heap.removeFirst()).isSameAs(timer));
        assertThat(heap.isEmpty()).isTrue();
    }

    /** Counts moves instead of time: 4,096 timers make a heap of seven levels. */
    @Test
    void rule21AnOperationMovesAtMostOneTimerOnEachLevel() {
        Timer[] timers = new Timer[4096];
        Arrays.setAll(timers, this::timer);
        Arrays.stream(timers).forEach(heap::add);
        for (int i = 0; i < 100; i++) {
            Timer timer = timers[random.nextInt(timers.length)];
            checkMoves(timers, heap::remove, timer);
            timer.deadlineNanos = -i;
            checkMoves(timers, heap::add, timer);
            timer.deadlineNanos = 1000 + i;
            checkMoves(timers, heap::update, timer);
        }
    }

    private static void checkMoves(Timer[] timers, Consumer<Timer> operation, Timer subject) {
        int[] places = Arrays.stream(timers).mapToInt(timer -> timer.place).toArray();
        operation.accept(subject);
        assertThat(Arrays.stream(timers).filter(t -> t.place != places[(int) t.id]).count())
                .isLessThanOrEqualTo(7);
    }
}
