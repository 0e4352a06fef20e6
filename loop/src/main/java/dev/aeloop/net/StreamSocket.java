package dev.aeloop.net;

import dev.aeloop.EventLoop;
import dev.aeloop.Timer;
import dev.aeloop.core.Reactor;
import dev.aeloop.core.Registration;
import dev.aeloop.poll.Mask;
import dev.aeloop.transport.SocketIo;
import dev.aeloop.transport.Transport;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * What lies behind a {@link Connection}, which documents its requests and has checked their thread
 * and arguments: when the socket reads, when it sends, and how it ends.
 */
final class StreamSocket implements Registration.Handler, LoopSockets.Output, Reactor.Resource {
    private static final int DEFAULT_HIGH_WATER_BYTES = 256 * 1024;

    /** After a megabyte and its framing, the other connections get their turn. */
    private static final int READ_ON_BYTES = 1280 * 1024;

    private static final int ALL_EVENTS = Mask.BOTH | Registration.POSTED;

    private enum Writing {
        OPEN,
        SHUT_AFTER_FLUSH,
        SHUT
    }

    final Reactor reactor;
    final int socket;

    // The settings whose change needs no further step.
    @Nullable Runnable endHandler;
    @Nullable Runnable drainHandler;
    int inputLimitBytes = Connection.MAX_INPUT_BYTES;
    int highWaterBytes = DEFAULT_HIGH_WATER_BYTES;

    private final LoopSockets sockets;
    private final SocketAddress remoteAddress;
    private final Registration registration;
    private @Nullable Tls tls;

    private final InputBuffer inbox;
    private @Nullable Consumer<ByteBuffer> dataHandler;
    private boolean paused;
    private boolean inputEnded;

    private final OutputQueue outbox;
    private Writing writing = Writing.OPEN;
    private boolean holding;
    private boolean flushScheduled;
    private boolean hasWritten;
    private boolean wasFull;
    private boolean draining;

    private @Nullable Runnable closeHandler;
    private @Nullable IOException failure;
    private @Nullable Timer closeDeadline;
    private boolean closing;
    private boolean closed;

    StreamSocket(EventLoop loop, int socket, SocketAddress remoteAddress) {
        this.socket = socket;
        this.remoteAddress = remoteAddress;
        sockets = LoopSockets.of(loop);
        reactor = sockets.reactor();
        registration = reactor.register(socket, this);
        inbox = new InputBuffer(sockets.pool());
        outbox = new OutputQueue(sockets.pool());
        sockets.add(this);
    }

    EventLoop loop() {
        return sockets.loop();
    }

    CompletableFuture<SSLSession> startTls(SSLEngine engine, Duration timeout) {
        if (tls != null) {
            throw new IllegalStateException("the connection has started TLS already");
        }
        if (!acceptsOutput() || inputEnded) {
            closeAfterFlush();
            return CompletableFuture.failedFuture(new ClosedChannelException());
        }
        var layer = new Tls(sockets, socket, engine, outbox.size());
        var result = layer.start(loop(), timeout, this::updateReading, this::fail);
        tls = layer;
        updateReading();
        return result;
    }

    private void requireUnused(String action) {
        if (dataHandler != null || hasWritten || tls != null || writing != Writing.OPEN) {
            throw new IllegalStateException(
                    "a connection can " + action + " only before it reads or writes");
        }
    }

    void refuse(ByteBuffer message) {
        requireUnused("be refused");
        try {
            reactor.transport().send(socket, message);
        } catch (IOException e) {
            failure = e;
        }
        close();
    }

    boolean moveTo(EventLoop target, Consumer<Connection> handler) {
        requireUnused("move");
        detach();
        Transport.DetachedSocket parcel = reactor.transport().detach(socket);
        boolean sent = new Handover(target, parcel, remoteAddress, handler).send();
        notifyClosed();
        return sent;
    }

    void setOption(Transport.Option option, int value) {
        if (!closed && !(remoteAddress instanceof UnixDomainSocketAddress)) {
            try {
                reactor.transport().setOption(socket, option, value);
            } catch (IOException ignored) {
                // Some systems refuse once the peer has reset, which the next read reports.
            }
        }
    }

    SocketAddress remoteAddress() {
        return PackedAddress.unpack(remoteAddress);
    }

    SocketAddress localAddress() throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        return reactor.transport().localAddress(socket);
    }

    @Override
    public String toString() {
        return "connection with " + remoteAddress();
    }

    @Override
    public void ready() {
        int input = registration.take(Mask.READABLE | Registration.POSTED);
        boolean readable = (input & Mask.READABLE) != 0;
        boolean posted = (input & Registration.POSTED) != 0;
        try {
            if (input != 0 && tls != null) {
                receiveThrough(tls, readable, posted);
            } else if (input != 0) {
                receivePlain(readable, posted);
            }
            if (registration.take(Mask.WRITABLE) != 0) {
                sendReleased();
            }
        } catch (IOException e) {
            fail(e);
        } finally {
            if (closing) {
                inbox.clear();
            } else {
                inbox.trim();
            }
        }
    }

    // Input

    void onData(Consumer<ByteBuffer> handler) {
        dataHandler = handler;
        updateReading();
    }

    void pauseReading() {
        paused = true;
        updateReading();
    }

    void resumeReading() {
        if (paused) {
            paused = false;
            updateReading();
            redeliver();
        }
    }

    void redeliver() {
        if (isOpen() && !paused && inbox.size() > 0) {
            registration.post(Registration.POSTED);
        }
    }

    int unreadBytes() {
        return inbox.size();
    }

    /**
     * A closing connection reads on, since its peer may not read before it has finished writing.
     */
    private void updateReading() {
        boolean shaking = tls != null && tls.isHandshaking();
        if ((tls != null && tls.isTaskPending()) || (paused && !closing && !shaking)) {
            registration.unwatch(Mask.READABLE | Registration.POSTED);
        } else if (inputEnded || !(closing || shaking || dataHandler != null)) {
            registration.unwatch(Mask.READABLE);
        } else if (!closed) {
            try {
                registration.watch(Mask.READABLE);
                if (tls != null && tls.hasInput()) {
                    registration.post(Mask.READABLE);
                }
            } catch (IOException e) {
                fail(e);
                reactor.monitor().report(e);
            }
        }
    }

    private void receiveThrough(Tls tls, boolean readable, boolean posted) throws IOException {
        if (tls.isHandshaking()) {
            tls.advanceHandshake(inbox);
        } else {
            receive(tls, readable, posted);
        }
        updateReading();
        if (!closed && tls.hasNewOutput()) {
            sendReleased();
        }
    }

    /**
     * Reads on while the handler takes nothing, and so waits for the end of a large message. That
     * is then still in the cache, and its buffer is free for the next connection.
     */
    private void receivePlain(boolean readable, boolean posted) throws IOException {
        int before = inbox.size();
        int count = receive(reactor.transport(), readable, posted);
        int read = count;
        while (inbox.size() == before + read && read < READ_ON_BYTES && mayReadOn(count)) {
            count = receive(reactor.transport(), /* readable= */ true, /* posted= */ false);
            read += count;
        }
    }

    /** The handler may have paused, closed or started TLS. */
    private boolean mayReadOn(int count) {
        return count > 0 && inbox.mayHaveLeftSome(count) && isOpen() && !paused && tls == null;
    }

    private int receive(SocketIo wire, boolean readable, boolean posted) throws IOException {
        int count = readable ? inbox.fill(wire, socket, inputLimitBytes) : 0;
        if ((count > 0 || posted) && !closing && dataHandler != null) {
            reactor.monitor().enter("data handler", dataHandler, this);
            try {
                inbox.offer(dataHandler);
            } finally {
                reactor.monitor().leave();
            }
        }
        if (!closing && inbox.size() > inputLimitBytes) {
            throw new IOException("over " + inputLimitBytes + " bytes of input were left untaken");
        }
        // The end stays readable, so it can wait while the handler is due to see its bytes again.
        boolean willOfferAgain = paused || (registration.fired() & Registration.POSTED) != 0;
        if (count == Transport.END && (closing || !willOfferAgain)) {
            endInput();
        }
        return count;
    }

    private void endInput() {
        inputEnded = true;
        updateReading();
        if (endHandler != null && !closing) {
            reactor.monitor().run("end handler", endHandler, this);
        }
        if (endHandler == null || writing == Writing.SHUT) {
            closeAfterFlush();
        }
    }

    // Output

    boolean write(ByteBuffer bytes, boolean isLent) {
        if (!acceptsOutput()) {
            bytes.position(bytes.limit());
            return false;
        }
        if (isLent && !sockets.pool().mayBeOnOffer(bytes)) {
            outbox.borrow(bytes);
        } else {
            outbox.add(bytes);
        }
        return written();
    }

    boolean write(byte[] bytes, int offset, int length) {
        if (!acceptsOutput()) {
            return false;
        }
        outbox.add(bytes, offset, length);
        return written();
    }

    private boolean acceptsOutput() {
        if (isOpen() && writing != Writing.OPEN) {
            throw new IllegalStateException("the connection's output is shut down");
        }
        return !closing;
    }

    private boolean written() {
        hasWritten = true;
        scheduleFlush();
        boolean full = outbox.size() >= highWaterBytes;
        wasFull |= full;
        return !full;
    }

    private void scheduleFlush() {
        if (!flushScheduled && !holding && !closed) {
            flushScheduled = true;
            sockets.scheduleFlush(this);
        }
    }

    void holdOutput(boolean hold) {
        holding = hold;
        scheduleFlush();
    }

    long queuedBytes() {
        long sealed = tls == null ? 0 : tls.queuedBytes();
        return closed ? 0 : outbox.size() + sealed + reactor.transport().unsentBytes(socket);
    }

    void shutdownOutput() {
        if (isOpen() && writing == Writing.OPEN) {
            writing = Writing.SHUT_AFTER_FLUSH;
            scheduleFlush();
        }
    }

    @Override
    public void release() {
        flushScheduled = false;
        if (!holding) {
            outbox.release();
        }
    }

    @Override
    public void send() {
        try {
            if (!closed) {
                sendReleased();
            }
        } catch (IOException e) {
            fail(e);
        } catch (Exception e) {
            close();
            reactor.monitor().report(e);
        }
    }

    private void sendReleased() throws IOException {
        if (tls == null ? outbox.send(reactor.transport(), socket) : tls.sendReleased(outbox)) {
            registration.watch(Mask.WRITABLE);
            return;
        }
        registration.unwatch(Mask.WRITABLE);
        if (outbox.size() > 0 || (tls != null && tls.isHandshaking())) {
            return;
        }
        if (closing || writing == Writing.SHUT_AFTER_FLUSH) {
            if (!holding && !flushScheduled && finishSending(true)) {
                endOutput();
            }
        } else if (wasFull && !draining && finishSending(false)) {
            notifyDrained();
        }
    }

    /** Tells whether the kernel has all that left the outbox. If not, a writable event follows. */
    private boolean finishSending(boolean last) throws IOException {
        boolean finished =
                (tls == null || !last || tls.endOutput())
                        && reactor.transport().finishSending(socket);
        if (!finished) {
            registration.watch(Mask.WRITABLE);
        }
        return finished;
    }

    private void notifyDrained() {
        wasFull = false;
        draining = true;
        try {
            if (drainHandler != null) {
                reactor.monitor().run("drain handler", drainHandler, this);
            }
        } finally {
            draining = false;
        }
        if (wasFull) {
            scheduleFlush(); // A nested tick may have emptied the queue again, and told nobody.
        }
    }

    private void endOutput() throws IOException {
        if (inputEnded) {
            close();
            return;
        }
        if (writing != Writing.SHUT) {
            writing = Writing.SHUT;
            reactor.transport().shutdownOutput(socket);
        }
        if (closing) {
            detach();
            LingeringClose.start(loop(), socket);
            notifyClosed();
        }
    }

    // Closing

    boolean isOpen() {
        return !closing;
    }

    @Nullable IOException failure() {
        return failure;
    }

    void onClose(Runnable handler) {
        closeHandler = handler;
        if (closed) {
            notifyClosed();
        }
    }

    void closeAfterFlush() {
        if (isOpen()) {
            closing = true;
            updateReading();
            scheduleFlush();
        }
    }

    void closeAfterFlush(Duration timeout) {
        closeAfterFlush();
        if (!closed && closeDeadline == null && !reactor.isClosed()) {
            closeDeadline = loop().after(timeout, this::giveUpFlushing);
        }
    }

    private void giveUpFlushing() {
        failure = new SocketTimeoutException(queuedBytes() + " bytes had not left in time");
        abort();
    }

    void abort() {
        setOption(Transport.Option.RESET_ON_CLOSE, 1);
        close();
    }

    private void fail(IOException cause) {
        if (!closed) {
            failure = cause;
            close();
        }
    }

    @Override
    public void abandon() {
        close();
        inbox.clear();
    }

    @Override
    public void close() {
        close(/* whole= */ false);
    }

    /** If the stream is {@code whole}, TLS tells the peer that nothing was cut off. */
    void close(boolean whole) {
        if (!closed) {
            detach();
            if (tls != null) {
                tls.sendFinalAlert(whole);
            }
            reactor.transport().close(socket);
            notifyClosed();
        }
    }

    private void detach() {
        closing = true;
        closed = true;
        if (closeDeadline != null) {
            closeDeadline.cancel();
        }
        registration.unwatch(ALL_EVENTS);
        sockets.remove(this);
        outbox.clear();
        if (!registration.isRunning()) {
            inbox.clear();
        }
    }

    private void notifyClosed() {
        if (tls != null) {
            tls.clear();
            tls.failHandshake(failure);
        }
        if (closeHandler != null) {
            reactor.monitor().runGuarded("close handler", closeHandler, this);
        }
    }
}
