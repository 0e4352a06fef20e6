package dev.aeloop.bench;

import dev.aeloop.EventLoop;
import dev.aeloop.Timer;
import io.netty.channel.IoEventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import io.netty.util.TimerTask;
import io.netty.util.concurrent.ScheduledFuture;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A contender's timers, whose handles are of type {@code T}. */
interface Scheduler<T> {
    T add(long delayMillis);

    /** Returns whether the timer was pending. */
    boolean cancel(T timer);

    /** Returns the handle to use from now on. Netty has no reset, so it makes a new timer. */
    default T reset(T timer, long delayMillis) {
        requirePending(cancel(timer));
        return add(delayMillis);
    }

    /** Runs the operations on the thread where they cost least, and waits for all their effects. */
    void perform(Runnable operations);

    static void requirePending(boolean wasPending) {
        if (!wasPending) {
            throw new IllegalStateException("a timer was not pending");
        }
    }

    record Aeloop(EventLoop loop) implements Scheduler<Timer> {
        @Override
        public Timer add(long delayMillis) {
            return loop.after(Duration.ofMillis(delayMillis), () -> {});
        }

        @Override
        public boolean cancel(Timer timer) {
            return timer.cancel();
        }

        @Override
        public Timer reset(Timer timer, long delayMillis) {
            requirePending(timer.reset(Duration.ofMillis(delayMillis)));
            return timer;
        }

        @Override
        public void perform(Runnable operations) {
            operations.run();
            loop.tick(EventLoop.ALL_EVENTS | EventLoop.DONT_WAIT);
        }
    }

    final class NettyLoop implements Scheduler<ScheduledFuture<?>> {
        private final IoEventLoop loop =
                new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()).next();

        @Override
        public ScheduledFuture<?> add(long delayMillis) {
            return loop.schedule(() -> {}, delayMillis, TimeUnit.MILLISECONDS);
        }

        @Override
        public boolean cancel(ScheduledFuture<?> timer) {
            return timer.cancel(false);
        }

        @Override
        public void perform(Runnable operations) {
            loop.submit(operations).syncUninterruptibly();
        }
    }

    final class NettyWheel implements Scheduler<Timeout> {
        private static final TimerTask NOTHING = unused -> {};

        private final HashedWheelTimer wheel =
                new HashedWheelTimer(10, TimeUnit.MILLISECONDS, 1 << 16);

        @Override
        public Timeout add(long delayMillis) {
            return wheel.newTimeout(NOTHING, delayMillis, TimeUnit.MILLISECONDS);
        }

        @Override
        public boolean cancel(Timeout timer) {
            return timer.cancel();
        }

        /** The calls only queue work for the wheel's thread, which takes it in order. */
        @Override
        public void perform(Runnable operations) {
            operations.run();
            CompletableFuture<Timeout> caughtUp = new CompletableFuture<>();
            wheel.newTimeout(caughtUp::complete, 0, TimeUnit.MILLISECONDS);
            caughtUp.join();
        }
    }
}
