package dev.aeloop.server.net.iothreads;

import static java.util.Objects.requireNonNull;

import dev.aeloop.EventLoop;
import dev.aeloop.Timer;
import dev.aeloop.server.base.concurrent.Threads;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.resp.ParsedOffsets;
import dev.aeloop.server.base.resp.RequestParser;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One extra loop and its thread. Its members are for that thread, unless they say otherwise. */
final class IoThread {
    /** How often the command thread hears how far the slow readers have got. */
    private static final Duration PROGRESS_PERIOD = Duration.ofMillis(50);

    private static final long FULL_HEAP_PAUSE_NANOS = 10_000_000;

    final EventLoop loop;
    final BatchQueue inbound;
    final BatchQueue outbound;
    final RequestParser parser = new RequestParser(ParsedOffsets.MAX_BULK_BYTES);
    final Log log;

    private final Thread thread;

    /** The connections that are not read until the command thread has caught up. */
    private final List<IoThreadConnection> stalled = new ArrayList<>();

    private final Set<IoThreadConnection> lagging = new HashSet<>();
    private @Nullable Timer progressTimer;

    /** Is counted by tasks, so that no batch overtakes the arrival of a socket that it is about. */
    private int dueBatches;

    /** Is the batch that a full heap has interrupted. */
    private @Nullable Batch unfinished;

    private boolean stopping;

    /**
     * @param bell tells the command thread of an inbound batch
     * @param onCrash is told if the thread ends before it is asked to
     */
    IoThread(EventLoop loop, String name, Log log, Runnable bell, Consumer<Throwable> onCrash) {
        this.loop = loop;
        this.log = log;
        inbound = new BatchQueue(bell, this::wake);
        Runnable countBatch = () -> dueBatches++;
        outbound = new BatchQueue(() -> execute(countBatch), () -> {});
        loop.beforeSleep(this::beforeSleep);
        loop.onError(failure -> log.error("A handler on " + name + " failed", failure));
        thread = new Thread(this::run, name);
        thread.setDaemon(false);
        thread.setUncaughtExceptionHandler((crashed, cause) -> onCrash.accept(cause));
    }

    /** Is for the command thread. */
    void start() {
        thread.start();
    }

    /** Is for the command thread. What that has sent is still written, and nothing else. */
    void stop() {
        execute(() -> stopping = true);
        Threads.join(thread);
    }

    /** A command may fill the heap for a moment, which must not end this thread and the server. */
    private void run() {
        try (loop) {
            while (true) {
                try {
                    loop.run();
                    return;
                } catch (OutOfMemoryError e) {
                    LockSupport.parkNanos(FULL_HEAP_PAUSE_NANOS);
                }
            }
        }
    }

    /** Sends at once, since it may be the flush that has news, and the loop sleeps after that. */
    void tell(IoThreadLink link, Runnable news) {
        while (true) {
            try {
                inbound.filling().add(link, news);
                break;
            } catch (OutOfMemoryError e) {
                LockSupport.parkNanos(FULL_HEAP_PAUSE_NANOS);
            }
        }
        inbound.send();
    }

    private void wake() {
        execute(() -> {});
    }

    private void execute(Runnable task) {
        try {
            loop.execute(task);
        } catch (RejectedExecutionException ignored) {
            // It has crashed, which the command thread is about to hear.
        }
    }

    private void beforeSleep() {
        applyBatches();
        inbound.send();
        if (!stalled.isEmpty() && !inbound.isFull()) {
            stalled.forEach(IoThreadConnection::unstall);
            stalled.clear();
        }
        if (dueBatches > 0) {
            wake();
        } else if (stopping) {
            loop.stop();
        }
    }

    /** A batch that withholds output waits for a flush, so that it withholds no earlier tick's. */
    private void applyBatches() {
        for (boolean first = true; dueBatches > 0; first = false) {
            if (!first && outbound.nextWithholds()) {
                return;
            }
            Batch batch = unfinished == null ? requireNonNull(outbound.take()) : unfinished;
            unfinished = batch;
            batch.deliver();
            unfinished = null;
            dueBatches--;
            outbound.giveBack(batch);
        }
    }

    void stall(IoThreadConnection end) {
        stalled.add(end);
    }

    void addLagging(IoThreadConnection end) {
        lagging.add(end);
        if (progressTimer == null) {
            progressTimer = loop.every(PROGRESS_PERIOD, this::publishProgress);
        }
    }

    void removeLagging(IoThreadConnection end) {
        lagging.remove(end);
    }

    private void publishProgress() {
        lagging.forEach(IoThreadConnection::publishProgress);
        if (lagging.isEmpty()) {
            requireNonNull(progressTimer).cancel();
            progressTimer = null;
        }
    }
}
