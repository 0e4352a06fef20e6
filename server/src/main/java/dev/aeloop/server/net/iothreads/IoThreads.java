package dev.aeloop.server.net.iothreads;

import dev.aeloop.Descriptor;
import dev.aeloop.EventLoop;
import dev.aeloop.net.Connection;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.dispatch.client.ClientLink;
import dev.aeloop.server.dispatch.client.DirectLink;
import java.io.IOError;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The command thread's side of {@code io-threads}. With none, it leaves connections as they are.
 */
public final class IoThreads implements AutoCloseable {
    /** Opens the loop of one thread. */
    public interface LoopOpener {
        EventLoop open() throws IOException;
    }

    private final EventLoop loop;
    private final Log log;
    private final Runnable runGathered;
    private final List<IoThread> threads = new ArrayList<>();
    private final AtomicBoolean ringing = new AtomicBoolean();
    private final Runnable answer = this::answer;

    /** Is what the command thread has for itself: input to be offered again. */
    private final BatchQueue errands = new BatchQueue(() -> {}, () -> {});

    /** Is the batch whose piece is running. A nested tick goes on with it before any other. */
    private @Nullable Batch current;

    private volatile @Nullable Throwable crash;
    private int turn;
    private boolean closed;

    /**
     * @param runGathered runs the requests that have been taken and are waiting for company. Here a
     *     client can close in the same tick as its last request, which has to run first.
     */
    public IoThreads(EventLoop loop, Log log, Runnable runGathered) {
        this.loop = loop;
        this.log = log;
        this.runGathered = runGathered;
    }

    public void start(int count, LoopOpener opener) throws IOException {
        for (int i = 1; i <= count; i++) {
            var thread =
                    new IoThread(opener.open(), "aeloop-io-" + i, log, this::ring, this::noteCrash);
            threads.add(thread);
            thread.start();
        }
        if (count > 0) {
            receiveInNestedTicks();
        }
    }

    /** A nested tick runs no task, and so never answers a {@linkplain #ring ring}. */
    private void receiveInNestedTicks() throws IOException {
        loop.afterSleep(this::receive);
        // It skips its hooks too if the loop has no descriptor. The clients' are on other loops,
        // and the listeners can be closed, so a pipe that nothing writes to stands in.
        Descriptor.pipe(loop).first().watch(Descriptor.READABLE, (descriptor, mask) -> {});
    }

    /**
     * Returns the link to a connection that has just been accepted, which goes to the next thread.
     */
    public ClientLink link(Connection connection) {
        if (threads.isEmpty()) {
            return new DirectLink(connection);
        }
        turn = (turn + 1) % threads.size();
        return new IoThreadLink(this, threads.get(turn), connection);
    }

    /** Lets this tick's replies go. It has to come last before the loop sleeps, as a flush does. */
    public void send() {
        try {
            for (int i = 0; i < threads.size(); i++) {
                threads.get(i).outbound.send();
            }
        } catch (OutOfMemoryError e) {
            ring(); // The next tick tries again.
        }
    }

    void callSoon(Batch.Target target, Runnable action) {
        errands.filling().add(target, action);
        ring();
    }

    void runGathered() {
        runGathered.run();
    }

    /** Is for any thread. */
    private void ring() {
        if (!ringing.getAndSet(true)) {
            try {
                loop.execute(answer);
            } catch (RejectedExecutionException ignored) {
                // The server has stopped.
            }
        }
    }

    private void answer() {
        ringing.set(false);
        receive();
    }

    private void noteCrash(Throwable cause) {
        crash = cause;
        ring();
    }

    private void receive() {
        if (closed) {
            return;
        }
        if (crash != null) {
            throw new IOError(crash); // As if it had been this thread's.
        }
        if (current != null) {
            current.deliver();
        }
        errands.send();
        receive(errands);
        for (int i = 0; i < threads.size(); i++) {
            receive(threads.get(i).inbound);
        }
    }

    /** Leaves the batches that come meanwhile, so that replies and timers get their turn. */
    private void receive(BatchQueue conveyor) {
        Batch outer = current;
        for (int left = conveyor.count(); left > 0; left--) {
            Batch batch = conveyor.take();
            if (batch == null) {
                return; // A nested tick took it.
            }
            current = batch;
            try {
                batch.deliver();
            } finally {
                current = outer;
            }
            conveyor.giveBack(batch);
        }
    }

    /**
     * Ends the threads and their connections. Replies that were not {@linkplain #send sent} are
     * dropped.
     */
    @Override
    public void close() {
        closed = true;
        threads.forEach(IoThread::stop);
    }
}
