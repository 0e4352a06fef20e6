package dev.aeloop.net;

import dev.aeloop.EventLoop;
import dev.aeloop.core.LoopContext;
import dev.aeloop.core.Registration;
import dev.aeloop.poll.Mask;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A UDP socket. Like a {@link Connection}, it queues what is sent until the loop's next flush.
 * Bound to the IPv6 wildcard {@code ::}, it talks to IPv4 peers too.
 *
 * <p>One socket serves many peers, so no failure closes it: an exception from the handler, or a
 * datagram that the kernel refuses, goes to the loop's error handler and only that datagram is
 * lost.
 *
 * <p>The socket is not thread-safe: only the loop's thread may use it.
 */
public final class UdpSocket implements AutoCloseable {
    /** The largest datagram that {@link #send} accepts, which is the most that IPv4 can carry. */
    public static final int MAX_DATAGRAM_BYTES = 65_507;

    private static final int RECEIVE_BYTES = 64 * 1024;
    private static final int MAX_RECEIVES_PER_TICK = 64;
    private static final int MAX_QUEUE_BYTES = 4 * 1024 * 1024;

    private final LoopSockets sockets;
    private final LoopContext context;
    private final int socket;
    private final InetSocketAddress address;
    private final Events events = new Events();
    private final Registration registration;

    // Parallel queues, so that an entry needs no object. Released datagrams come first.
    private final ArrayDeque<Chunk> datagrams = new ArrayDeque<>();
    private final ArrayDeque<InetSocketAddress> recipients = new ArrayDeque<>();
    private int releasedCount;
    private int queueBytes;

    private @Nullable BiConsumer<ByteBuffer, InetSocketAddress> handler;
    private boolean closing;
    private boolean closed;

    /** A UDP socket's options. They are immutable: each method returns a changed copy. */
    public static final class Options {
        /** No sharing of the port. */
        public static final Options DEFAULT = new Options(false);

        private final boolean reusePort;

        private Options(boolean reusePort) {
            this.reusePort = reusePort;
        }

        /**
         * Sets SO_REUSEPORT, so that sockets which all set it can share a port, one on each loop.
         * Linux spreads the peers over them.
         */
        public Options reusePort(boolean reuse) {
            return new Options(reuse);
        }
    }

    private UdpSocket(LoopSockets sockets, int socket) throws IOException {
        this.sockets = sockets;
        context = sockets.context();
        this.socket = socket;
        address = (InetSocketAddress) context.transport().localAddress(socket);
        registration = context.register(socket, events);
        sockets.add(events);
    }

    /** Binds with the default options. */
    public static UdpSocket open(EventLoop loop, InetSocketAddress address) throws IOException {
        return open(loop, address, Options.DEFAULT);
    }

    /**
     * Binds to a resolved address. Port 0 takes any free port.
     *
     * @throws java.net.BindException if the address is in use
     */
    public static UdpSocket open(EventLoop loop, InetSocketAddress address, Options options)
            throws IOException {
        LoopSockets sockets = LoopSockets.of(loop);
        LoopContext context = sockets.context();
        Addresses.requireResolved(address);
        int socket = context.transport().bindDatagram(address, options.reusePort);
        try {
            return new UdpSocket(sockets, socket);
        } catch (IOException e) {
            context.transport().close(socket);
            throw e;
        }
    }

    /**
     * Sets the handler of each datagram and its sender, and starts receiving. The buffer has an
     * {@linkplain ByteBuffer#array array}, and is valid until the handler returns.
     *
     * @throws UncheckedIOException if the kernel or a fixed capacity refuses to watch the socket
     */
    public void onData(BiConsumer<ByteBuffer, InetSocketAddress> handler) {
        Objects.requireNonNull(handler, "handler");
        if (isOpen()) {
            try {
                registration.watch(Mask.READABLE);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            this.handler = handler;
        }
    }

    /**
     * Copies the remaining bytes to the output queue, as one datagram.
     *
     * @return false, with the buffer untouched, if the socket is no longer open or the queue's 4
     *     MiB of buffers are full
     * @throws IllegalArgumentException if the peer is unresolved or the datagram is too large
     */
    public boolean send(ByteBuffer bytes, InetSocketAddress peer) {
        int size = bytes.remaining();
        if (size > MAX_DATAGRAM_BYTES) {
            throw new IllegalArgumentException(
                    "a datagram of " + size + " bytes is over the limit of " + MAX_DATAGRAM_BYTES);
        }
        if (peer.isUnresolved()) {
            throw new IllegalArgumentException(peer + " is not resolved");
        }
        if (!isOpen() || queueBytes >= MAX_QUEUE_BYTES) {
            return false;
        }
        if (datagrams.size() == releasedCount) {
            sockets.scheduleFlush(events);
        }
        Chunk datagram = sockets.pool().take(size);
        datagram.bytes().clear().put(bytes).flip();
        queueBytes += datagram.bytes().capacity();
        datagrams.add(datagram);
        recipients.add(peer);
        return true;
    }

    /** Like {@link #send(ByteBuffer, InetSocketAddress)}, for an array. */
    public boolean send(byte[] bytes, InetSocketAddress peer) {
        return send(ByteBuffer.wrap(bytes), peer);
    }

    /** Returns the bound address, with the actual port if port 0 was requested. */
    public InetSocketAddress address() {
        return address;
    }

    /** Tells whether the socket is neither closed nor closing. */
    public boolean isOpen() {
        context.checkThread();
        return !closing;
    }

    /** Stops receiving, and closes once the queued datagrams have been sent. */
    public void closeAfterFlush() {
        if (isOpen()) {
            closing = true;
            registration.unwatch(Mask.READABLE);
            closeIfDrained();
        }
    }

    /** Closes at once, and drops the queued datagrams. */
    @Override
    public void close() {
        context.checkThread();
        events.close();
    }

    @Override
    public String toString() {
        return "UDP socket on " + address;
    }

    private void receiveSome() throws IOException {
        Chunk chunk = sockets.pool().take(RECEIVE_BYTES);
        try {
            for (int i = 0; i < MAX_RECEIVES_PER_TICK && !closing; i++) {
                ByteBuffer bytes = chunk.bytes().clear().order(ByteOrder.BIG_ENDIAN);
                InetSocketAddress sender = context.transport().receiveFrom(socket, bytes);
                if (sender == null) {
                    return;
                }
                offer(bytes.flip(), sender);
            }
        } finally {
            sockets.pool().give(chunk);
        }
    }

    private void offer(ByteBuffer bytes, InetSocketAddress sender) {
        context.monitor().enter("data handler", handler, this);
        sockets.pool().beginOffer(bytes);
        try {
            Objects.requireNonNull(handler).accept(bytes, sender);
        } catch (Exception e) {
            context.monitor().report(e);
        } finally {
            sockets.pool().endOffer();
            context.monitor().leave();
        }
    }

    private void sendReleased() {
        while (releasedCount > 0) {
            InetSocketAddress peer = recipients.element();
            try {
                if (!context.transport().sendTo(socket, datagrams.element().bytes(), peer)) {
                    registration.watch(Mask.WRITABLE);
                    return;
                }
                dropFirst();
            } catch (IOException e) {
                dropFirst();
                String message = "the " + this + " cannot send to " + peer + ": " + e.getMessage();
                context.monitor().report(new IOException(message, e));
            }
        }
        registration.unwatch(Mask.WRITABLE);
        closeIfDrained();
    }

    private void dropFirst() {
        Chunk datagram = datagrams.remove();
        recipients.remove();
        releasedCount--;
        queueBytes -= datagram.bytes().capacity();
        sockets.pool().give(datagram);
    }

    private void closeIfDrained() {
        if (closing && datagrams.isEmpty()) {
            events.close();
        }
    }

    /** The loop's callbacks, in an inner class so that they are not public. */
    private final class Events
            implements Registration.Handler, LoopSockets.Output, LoopContext.Resource {
        @Override
        public void ready() throws IOException {
            if (registration.take(Mask.READABLE) != 0) {
                receiveSome();
            }
            if (registration.take(Mask.WRITABLE) != 0) {
                sendReleased();
            }
        }

        @Override
        public void abandon() {
            // A failed receive has cleared the socket's error, and other peers are still there.
        }

        @Override
        public void release() {
            releasedCount = datagrams.size();
        }

        @Override
        public void send() {
            sendReleased();
        }

        @Override
        public void close() {
            if (closed) {
                return;
            }
            closing = true;
            closed = true;
            release();
            while (releasedCount > 0) {
                dropFirst();
            }
            registration.unwatch(Mask.BOTH);
            sockets.remove(this);
            context.transport().close(socket);
        }
    }
}
