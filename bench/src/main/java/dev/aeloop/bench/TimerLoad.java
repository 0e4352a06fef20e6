package dev.aeloop.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.EventLoop;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.SplittableRandom;

/**
 * Works on the timers of the contender that its argument names. Each input line, "add|reset|cancel
 * COUNT", is answered with the number pending once it is done. Delays and victims are random.
 */
final class TimerLoad<T> {
    // No timer comes due during a run.
    private static final int MIN_DELAY_MILLIS = 600_000;
    private static final int MAX_DELAY_MILLIS = 4_200_000;

    private final Scheduler<T> scheduler;
    private final List<T> pending = new ArrayList<>();
    private final SplittableRandom random = new SplittableRandom(1);

    private TimerLoad(Scheduler<T> scheduler) {
        this.scheduler = scheduler;
    }

    public static void main(String[] args) throws IOException {
        Scheduler<?> scheduler =
                switch (args[0]) {
                    case "aeloop" -> new Scheduler.Aeloop(EventLoop.open());
                    case "netty-loop" -> new Scheduler.NettyLoop();
                    case "netty-wheel" -> new Scheduler.NettyWheel();
                    default -> throw new IllegalArgumentException("no contender " + args[0]);
                };
        try {
            new TimerLoad<>(scheduler).serve();
        } catch (RuntimeException e) {
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0); // Netty's threads would keep the JVM alive.
    }

    private void serve() {
        var input = new Scanner(System.in, UTF_8);
        while (input.hasNextLine()) {
            String line = input.nextLine();
            String[] words = line.split(" ", 2);
            int count = Integer.parseInt(words[1]);
            scheduler.perform(
                    switch (words[0]) {
                        case "add" -> () -> add(count);
                        case "reset" -> () -> reset(count);
                        case "cancel" -> () -> cancel(count);
                        default -> throw new IllegalArgumentException("no operation " + words[0]);
                    });
            System.out.println(pending.size());
        }
    }

    private void add(int count) {
        for (int i = 0; i < count; i++) {
            pending.add(scheduler.add(nextDelayMillis()));
        }
    }

    private void reset(int count) {
        for (int i = 0; i < count; i++) {
            int victim = random.nextInt(pending.size());
            T timer = pending.get(victim);
            T replacement = scheduler.reset(timer, nextDelayMillis());
            if (replacement != timer) {
                pending.set(victim, replacement);
            }
        }
    }

    private void cancel(int count) {
        for (int i = 0; i < count; i++) {
            T timer = pending.set(random.nextInt(pending.size()), pending.get(pending.size() - 1));
            pending.remove(pending.size() - 1);
            Scheduler.requirePending(scheduler.cancel(timer));
        }
    }

    private int nextDelayMillis() {
        return random.nextInt(MIN_DELAY_MILLIS, MAX_DELAY_MILLIS);
    }
}
