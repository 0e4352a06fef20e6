package dev.aeloop.sim;

import dev.aeloop.poll.Mask;
import dev.aeloop.transport.Transport;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a connection, a socket pair or a pipe. */
final class StreamEnd extends Endpoint {
    /** The most that one direction holds, counting both bytes in flight and unread ones. */
    static final int BUFFER_BYTES = 64 * 1024;

    static final SocketAddress UNNAMED = UnixDomainSocketAddress.of("");

    enum Kind {
        /** Crosses the network, so that it can be delayed and reset. */
        CONNECTION(Mask.BOTH),
        PAIRED(Mask.BOTH),
        PIPE_SOURCE(Mask.READABLE),
        PIPE_SINK(Mask.WRITABLE);

        final int directions;

        Kind(int directions) {
            this.directions = directions;
        }
    }

    final SocketAddress remoteAddress;

    private final SimulatedPoller poller;
    private final Faults faults;
    private final Kind kind;
    private final ArrayDeque<ByteBuffer> unread = new ArrayDeque<>();
    private @Nullable StreamEnd peer;
    private @Nullable IOException failure;
    private int roomBytes = BUFFER_BYTES;
    private int unreadBytes;
    private long lastArrivalNanos;
    private boolean connecting = true;
    private boolean inputEnded;
    private boolean outputEnded;
    private boolean closed;

    StreamEnd(
            SimulatedPoller poller,
            Faults faults,
            Kind kind,
            SocketAddress localAddress,
            SocketAddress remoteAddress) {
        super(localAddress);
        this.poller = poller;
        this.faults = faults;
        this.kind = kind;
        this.remoteAddress = remoteAddress;
    }

    /** Creates the other end, already connected. This end connects when the answer arrives. */
    StreamEnd answer(Kind otherKind) {
        StreamEnd other =
                new StreamEnd(
                        poller,
                        faults,
                        otherKind,
                        /* localAddress= */ remoteAddress,
                        /* remoteAddress= */ localAddress);
        peer = other;
        other.peer = this;
        other.connecting = false;
        other.transmit(() -> connecting = false);
        return other;
    }

    void refuse() {
        fail(new ConnectException("Connection refused"));
        poller.changed(this);
    }

    void finishConnect() throws IOException {
        if (connecting && failure != null) {
            throw failure;
        }
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    int readiness() {
        if (failure != null || (inputEnded && outputEnded)) {
            return Mask.BOTH;
        }
        int ready =
                (unreadBytes > 0 || inputEnded ? Mask.READABLE : 0)
                        | (roomBytes > 0 && !connecting ? Mask.WRITABLE : 0);
        return ready & kind.directions;
    }

    int read(ByteBuffer into) throws IOException {
        check(Mask.READABLE, "reading");
        if (unreadBytes == 0) {
            return inputEnded ? Transport.END : 0;
        }
        int count = faults.shorten(Math.min(unreadBytes, into.remaining()), faults.shortReadChance);
        for (int left = count; left > 0; ) {
            ByteBuffer segment = unread.element();
            int part = Math.min(left, segment.remaining());
            into.put(segment.array(), segment.arrayOffset() + segment.position(), part);
            if (!segment.position(segment.position() + part).hasRemaining()) {
                unread.remove();
            }
            left -= part;
        }
        unreadBytes -= count;
        peer().roomBytes += count;
        poller.changed(peer());
        return count;
    }

    int write(ByteBuffer from) throws IOException {
        check(Mask.WRITABLE, "writing");
        if (outputEnded) {
            throw new SocketException("Broken pipe");
        }
        int count = faults.shorten(Math.min(roomBytes, from.remaining()), faults.shortWriteChance);
        if (count == 0) {
            return 0;
        }
        if (kind == Kind.CONNECTION && faults.happens(faults.resetChance)) {
            abort();
            poller.changed(this);
            throw Objects.requireNonNull(failure);
        }
        byte[] segment = new byte[count];
        from.get(segment);
        roomBytes -= count;
        transmit(() -> peer().arrive(segment));
        return count;
    }

    private void check(int direction, String use) throws IOException {
        if ((kind.directions & direction) == 0) {
            throw new IOException("descriptor " + descriptor + " is not open for " + use);
        }
        if (failure != null) {
            throw failure;
        }
    }

    void shutdownOutput() throws IOException {
        check(Mask.WRITABLE, "writing");
        endOutput();
        poller.changed(this);
    }

    private void endOutput() {
        if (!outputEnded) {
            outputEnded = true;
            transmit(() -> peer().inputEnded = true);
        }
    }

    @Override
    void close() {
        closed = true;
        if (peer == null || failure != null) {
            return;
        }
        if (kind != Kind.CONNECTION) {
            endOutput();
            transmit(() -> peer().outputEnded = true);
        } else if (unreadBytes > 0) {
            abort();
        } else {
            endOutput();
        }
        unread.clear();
    }

    /** Resets the connection from this end. */
    void abort() {
        if (failure == null) {
            transmit(peer()::failWithReset);
            failWithReset();
        }
    }

    private void arrive(byte[] segment) {
        if (closed) {
            abort();
        } else if (failure == null) {
            unread.add(ByteBuffer.wrap(segment));
            unreadBytes += segment.length;
        }
    }

    private void failWithReset() {
        fail(new SocketException("Connection reset"));
    }

    /** Drops what is unread, which is the worst that a real system does. */
    private void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
            unread.clear();
            unreadBytes = 0;
        }
    }

    /** Runs {@code arrival} at the peer, after everything that was transmitted before it. */
    private void transmit(Runnable arrival) {
        Runnable delivery =
                () -> {
                    arrival.run();
                    poller.changed(peer());
                };
        if (kind == Kind.CONNECTION) {
            lastArrivalNanos =
                    Math.max(lastArrivalNanos, poller.timeAfter(faults.nextDelayNanos()));
            poller.at(lastArrivalNanos, delivery);
        } else {
            delivery.run();
        }
    }

    private StreamEnd peer() {
        return Objects.requireNonNull(peer);
    }
}
