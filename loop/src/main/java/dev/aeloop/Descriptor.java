package dev.aeloop;

import dev.aeloop.core.LoopContext;
import dev.aeloop.core.Registration;
import dev.aeloop.poll.Mask;
import dev.aeloop.poll.SinglePoll;
import dev.aeloop.sys.Kernel;
import dev.aeloop.transport.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A file descriptor that a loop can watch. Readiness is level-triggered, and an error or a hang-up
 * fires both directions. For sockets, {@code dev.aeloop.net} is easier.
 *
 * <p>A descriptor is not thread-safe: only the loop's thread may use it.
 */
public final class Descriptor implements AutoCloseable {
    /** The empty mask. */
    public static final int NONE = Mask.NONE;

    /** A read would not block. */
    public static final int READABLE = Mask.READABLE;

    /** A write would not block. */
    public static final int WRITABLE = Mask.WRITABLE;

    /**
     * Runs the write handler before the read handler, instead of after it. A reply to this tick's
     * read then cannot leave until the next before-sleep hook has run. Redis uses this to sync the
     * AOF before it replies.
     */
    public static final int BARRIER = 4;

    private final LoopContext context;
    private final int number;
    private final Events events = new Events();
    private final Registration registration;
    private @Nullable FileHandler readHandler;
    private @Nullable FileHandler writeHandler;
    private @Nullable Boolean blocking;
    private boolean barrier;
    private boolean closed;

    /**
     * Two connected descriptors. In a socket pair, each reads what the other writes.
     *
     * @param first the end of a pipe that reads
     * @param second the end of a pipe that writes
     */
    public record Pair(Descriptor first, Descriptor second) {}

    private Descriptor(LoopContext context, int number) {
        this.context = context;
        this.number = number;
        registration = context.register(number, events);
    }

    /** Opens a non-blocking pipe. Closing the loop closes both ends. */
    public static Pair pipe(EventLoop loop) throws IOException {
        LoopContext context = loop.context();
        return own(context, context.transport().pipe());
    }

    /** Opens two connected non-blocking sockets. Closing the loop closes both. */
    public static Pair socketPair(EventLoop loop) throws IOException {
        LoopContext context = loop.context();
        return own(context, context.transport().socketPair());
    }

    private static Pair own(LoopContext context, Transport.Ends ends) {
        Pair pair =
                new Pair(
                        new Descriptor(context, ends.first()),
                        new Descriptor(context, ends.second()));
        pair.first.blocking = false;
        pair.second.blocking = false;
        context.track(pair.first.events);
        context.track(pair.second.events);
        return pair;
    }

    /**
     * Wraps a descriptor that was opened elsewhere, such as 0 for standard input. Its blocking mode
     * is left alone, and closing the loop leaves it open. Unwatch it before other code closes it. A
     * regular file counts as always ready.
     *
     * @throws UnsupportedOperationException if the loop's back end is not a native one
     */
    public static Descriptor wrap(EventLoop loop, int number) {
        LoopContext context = loop.context();
        if (!context.transport().hasRawDescriptors()) {
            throw needsNativeBackend();
        }
        return new Descriptor(context, checkNumber(number));
    }

    /**
     * Blocks until a raw descriptor is ready. This needs no loop, and any thread may call it.
     *
     * @return the directions that are ready, or {@link #NONE} after the time-out or an interrupt
     * @throws UnsupportedOperationException if this JVM has no native back end
     */
    public static int await(int number, int mask, Duration timeout) throws IOException {
        Kernel kernel = Kernel.current().orElseThrow(Descriptor::needsNativeBackend);
        return SinglePoll.await(
                kernel, checkNumber(number), directions(mask), Timers.toNanos(timeout));
    }

    /**
     * Blocks until this descriptor is ready. The loop serves nothing meanwhile.
     *
     * @return the directions that are ready, or {@link #NONE} after the time-out or an interrupt
     */
    public int await(int mask, Duration timeout) throws IOException {
        checkOpen();
        return context.transport().await(number, directions(mask), Timers.toNanos(timeout));
    }

    /** Returns the kernel's descriptor number on a native back end, or else the loop's own. */
    public int number() {
        return number;
    }

    /**
     * Adds {@code mask} to what is watched, and sets the handler of the directions that it names. A
     * handler that watches both directions is called once in a tick.
     *
     * @throws IOException if the kernel or a fixed capacity refuses; nothing is changed
     */
    public void watch(int mask, FileHandler handler) throws IOException {
        checkOpen();
        Objects.requireNonNull(handler, "handler");
        registration.watch(directions(mask));
        if ((mask & READABLE) != 0) {
            readHandler = handler;
        }
        if ((mask & WRITABLE) != 0) {
            writeHandler = handler;
        }
        barrier |= (mask & BARRIER) != 0 && registration.mask() != NONE;
    }

    /**
     * Stops watching what {@code mask} names, and drops such events that have already fired in this
     * tick. Removing {@link #WRITABLE} also removes {@link #BARRIER}.
     */
    public void unwatch(int mask) {
        context.checkThread();
        int directions = directions(mask);
        if (!context.isClosed()) {
            registration.unwatch(directions);
        }
        if ((mask & READABLE) != 0) {
            readHandler = null;
        }
        if ((mask & WRITABLE) != 0) {
            writeHandler = null;
        }
        barrier &= (mask & (WRITABLE | BARRIER)) == 0 && registration.mask() != NONE;
    }

    /** Returns the mask that is watched. */
    public int watched() {
        context.checkThread();
        return context.isClosed() ? NONE : registration.mask() | (barrier ? BARRIER : NONE);
    }

    /**
     * Reads once without blocking, even if the descriptor is in blocking mode. Returns the number
     * of bytes read, 0 if none are available, or -1 at the end of the stream.
     */
    public int read(ByteBuffer into) throws IOException {
        checkOpen();
        return wouldBlock(READABLE) ? 0 : context.transport().read(number, into);
    }

    /**
     * Writes once, and returns the number of bytes written, or 0 if there is no room. In blocking
     * mode, this blocks if there is room for only some of the bytes.
     */
    public int write(ByteBuffer from) throws IOException {
        checkOpen();
        return wouldBlock(WRITABLE) ? 0 : context.transport().write(number, from);
    }

    /** Polls instead of changing the mode, which other processes, such as a shell, may share. */
    private boolean wouldBlock(int direction) throws IOException {
        if (blocking == null) {
            blocking = context.transport().isBlocking(number);
        }
        return blocking && context.transport().await(number, direction, 0) == NONE;
    }

    /**
     * Unwatches and closes the descriptor, even a {@linkplain #wrap wrapped} one. Does nothing if
     * the descriptor or its loop is already closed.
     */
    @Override
    public void close() {
        context.checkThread();
        if (!context.isClosed()) {
            events.close();
        }
    }

    @Override
    public String toString() {
        return "descriptor " + number;
    }

    private void checkOpen() {
        context.checkUsable();
        if (closed) {
            throw new IllegalStateException(this + " is closed");
        }
    }

    private static int directions(int mask) {
        if ((mask & ~(Mask.BOTH | BARRIER)) != 0) {
            throw new IllegalArgumentException("mask " + mask + " has unknown bits");
        }
        return mask & Mask.BOTH;
    }

    private static int checkNumber(int number) {
        if (number < 0) {
            throw new IllegalArgumentException("descriptor " + number + " is negative");
        }
        return number;
    }

    private static UnsupportedOperationException needsNativeBackend() {
        return new UnsupportedOperationException(
                "a raw descriptor needs a native back end; " + Kernel.NATIVE_ACCESS_HINT);
    }

    /** The loop's callbacks, in an inner class so that they are not public. */
    private final class Events implements Registration.Handler, LoopContext.Resource {
        @Override
        public void ready() throws IOException {
            int fired = registration.fired();
            int first = barrier ? WRITABLE : READABLE;
            FileHandler called = take(first);
            if (called != null) {
                call(called, fired);
            }
            // Looked up only now, since the first handler may have changed it.
            FileHandler second = take(first ^ Mask.BOTH);
            if (second != null && second != called) {
                call(second, fired);
            }
        }

        private void call(FileHandler handler, int fired) throws IOException {
            context.monitor().enter("handler", handler, Descriptor.this);
            try {
                handler.ready(Descriptor.this, fired);
            } finally {
                context.monitor().leave();
            }
        }

        private @Nullable FileHandler take(int direction) {
            if (registration.take(direction) == NONE) {
                return null;
            }
            return direction == READABLE ? readHandler : writeHandler;
        }

        @Override
        public void abandon() {
            unwatch(Mask.BOTH);
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                registration.unwatch(Mask.BOTH);
                unwatch(Mask.BOTH);
                context.untrack(this);
                context.transport().close(number);
            }
        }
    }
}
