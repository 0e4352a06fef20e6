package dev.aeloop.libraries;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Runs work beside the test, on threads of its own. */
final class Threads {
    private Threads() {}

    static <T> CompletableFuture<T> start(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, Threads::startDaemon)
                .orTimeout(Patience.MILLIS, TimeUnit.MILLISECONDS);
    }

    private static void startDaemon(Runnable body) {
        var thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
    }

    /** Runs {@code count} numbered workers at once, and returns all that they give. */
    static <T> List<T> race(int count, IntFunction<List<T>> worker) {
        List<CompletableFuture<List<T>>> running =
                IntStream.range(0, count).mapToObj(n -> start(() -> worker.apply(n))).toList();
        return running.stream().flatMap(result -> result.join().stream()).toList();
    }

    static <T> List<T> repeat(int times, Supplier<T> step) {
        return Stream.generate(step).limit(times).toList();
    }

    /** What a counter gives when no increment is lost or doubled. */
    static List<Long> countTo(int last) {
        return LongStream.rangeClosed(1, last).boxed().toList();
    }
}
