package dev.aeloop;

import dev.aeloop.poll.Poller;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.util.ArrayDeque;
import java.util.concurrent.RejectedExecutionException;

/**
 * What other threads send to a loop: tasks, a stop and interrupts.
 *
 * <p>No wake-up is lost, because the loop sets {@code asleep} before it looks at the mail, and a
 * sender leaves its mail before it looks at {@code asleep}.
 */
final class Mailbox {
    private final Poller poller;
    private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    private volatile int taskCount;
    private volatile boolean stopRequested;
    private volatile boolean asleep;
    private boolean closed;
    private InterruptAlarm alarm = new InterruptAlarm();

    Mailbox(Poller poller) {
        this.poller = poller;
    }

    synchronized void add(Runnable task) {
        if (closed) {
            throw new RejectedExecutionException("the loop is closed");
        }
        tasks.add(task);
        taskCount = tasks.size();
        wakeUp();
    }

    int taskCount() {
        return taskCount;
    }

    synchronized Runnable takeTask() {
        taskCount = tasks.size() - 1;
        return tasks.remove();
    }

    void requestStop() {
        stopRequested = true;
        wakeUp();
    }

    boolean isStopRequested() {
        return stopRequested || Thread.currentThread().isInterrupted();
    }

    void consumeStop() {
        stopRequested = false;
    }

    /** Shares a lock with {@link #close}, so that it never writes to a reused descriptor. */
    private synchronized void wakeUp() {
        if (asleep && !closed) {
            asleep = false;
            poller.wakeUp();
        }
    }

    /** From here until {@link #endSleep}, any mail wakes the poller. */
    void beginSleep() {
        asleep = true;
        alarm.arm();
    }

    void endSleep() {
        asleep = false;
        if (!alarm.disarm()) {
            alarm = new InterruptAlarm();
        }
    }

    /** Refuses further mail. The tasks that were accepted can still be taken. */
    synchronized void close() {
        closed = true;
    }

    /** A native wait ignores interrupts, but the JDK closes a channel that claims to be blocked. */
    private final class InterruptAlarm extends AbstractInterruptibleChannel {
        void arm() {
            begin();
        }

        /** Returns false if the alarm went off, which it can do only once. */
        boolean disarm() {
            try {
                end(true);
                return isOpen();
            } catch (AsynchronousCloseException e) {
                return false;
            }
        }

        @Override
        protected void implCloseChannel() {
            wakeUp();
        }
    }
}
