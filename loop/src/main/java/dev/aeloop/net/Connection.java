package dev.aeloop.net;

import dev.aeloop.Backend;
import dev.aeloop.Descriptor;
import dev.aeloop.EventLoop;
import dev.aeloop.core.Reactor;
import dev.aeloop.transport.Transport.Option;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;

/**
 * A TCP or Unix stream socket. It hands what it receives to {@link #onData}, and holds what is
 * written until the loop's next flush, which follows the before-sleep hook. While it is idle it
 * holds no buffer.
 *
 * <p>A failure of the socket closes the connection, and is kept in {@link #failure}. An exception
 * from a handler closes it too, and goes to the loop's error handler; but an {@link IOException},
 * which Kotlin lets a handler throw, counts as the socket's. Once the connection is closed, writes
 * are dropped and other requests do nothing.
 *
 * <p>Only the loop's thread may use a connection.
 */
public final class Connection implements AutoCloseable {
    /** The largest {@linkplain #setInputLimit input limit}, and the default: 1 GiB. */
    public static final int MAX_INPUT_BYTES = 1 << 30;

    private static final int MAX_KEEP_ALIVE_SECONDS = Short.MAX_VALUE;
    private static final int KEEP_ALIVE_PROBES = 3;

    private final StreamSocket stream;

    Connection(EventLoop loop, int socket, SocketAddress remoteAddress) {
        stream = new StreamSocket(loop, socket, remoteAddress);
        setNoDelay(true);
    }

    /** Returns the socket, to the loop's thread alone. */
    private StreamSocket owned() {
        stream.reactor.checkThread();
        return stream;
    }

    /**
     * Starts to connect. The future completes on the loop's thread: with the connection, or with an
     * {@link IOException}, which is a {@link SocketTimeoutException} after {@code timeout}.
     *
     * <p>An {@linkplain InetSocketAddress#isUnresolved unresolved} address is looked up off the
     * loop. The host's addresses are then tried in turn, each for an equal share of the time left.
     * If the future is cancelled, a connection that still comes about is closed.
     *
     * @throws IllegalArgumentException if the address is neither an Internet nor a Unix one
     */
    public static CompletableFuture<Connection> connect(
            EventLoop loop, SocketAddress address, Duration timeout) {
        return Connector.start(loop, address, null, timeout);
    }

    /**
     * Connects from {@code source}, one of this machine's addresses, as {@link #connect(EventLoop,
     * SocketAddress, Duration)} does from the one that the system chooses.
     */
    public static CompletableFuture<Connection> connect(
            EventLoop loop, InetSocketAddress address, InetAddress source, Duration timeout) {
        return Connector.start(loop, address, Objects.requireNonNull(source, "source"), timeout);
    }

    /** Is {@link #connect(EventLoop, SocketAddress, Duration)} for a host's name or address. */
    public static CompletableFuture<Connection> connect(
            EventLoop loop, String host, int port, Duration timeout) {
        return connect(loop, InetSocketAddress.createUnresolved(host, port), timeout);
    }

    /**
     * Starts TLS, as the client or the server according to {@code engine}. What is written from now
     * on waits for the handshake and is encrypted; unread input counts as the start of TLS.
     *
     * <p>The future completes on the loop's thread, before {@link #onData} sees any text. If the
     * handshake fails, outlasts {@code timeout} or is cancelled, the connection closes.
     *
     * @throws IllegalStateException the second time, or after {@link #shutdownOutput}
     */
    public CompletableFuture<SSLSession> startTls(SSLEngine engine, Duration timeout) {
        return owned().startTls(engine, timeout);
    }

    /**
     * Hands the socket to another loop, whose thread calls {@code handler} with a new connection
     * that has the default settings. This one counts as closed from now on.
     *
     * @return false if this connection or {@code target} was closed; the socket is closed then
     * @throws IllegalStateException after {@link #onData}, a write, TLS or {@link #shutdownOutput}
     * @throws IllegalArgumentException if {@code target} is on another back end, unless the two are
     *     epoll and io_uring
     */
    public boolean moveTo(EventLoop target, Consumer<Connection> handler) {
        Objects.requireNonNull(handler, "handler");
        Backend backend = stream.loop().backend();
        if (target.backend() != backend && !(isLinux(backend) && isLinux(target.backend()))) {
            throw new IllegalArgumentException(
                    "a connection cannot move from " + backend + " to " + target.backend());
        }
        return isOpen() && stream.moveTo(target, handler);
    }

    private static boolean isLinux(Backend backend) {
        return backend == Backend.EPOLL || backend == Backend.IO_URING;
    }

    /**
     * Turns a new connection away: sends a short message without waiting for the flush, and closes.
     * Unlike {@link #closeAfterFlush}, it frees the descriptor at once. The message is lost if the
     * socket cannot take it, and may be if the peer is still sending.
     *
     * @throws IllegalStateException after {@link #onData}, a write, TLS or {@link #shutdownOutput}
     */
    public void refuse(byte[] message) {
        if (isOpen()) {
            stream.refuse(ByteBuffer.wrap(message));
        }
    }

    /** Gives a new connection to its first handler, and closes it if that throws. */
    void deliverTo(Consumer<Connection> handler) {
        Reactor reactor = stream.reactor;
        reactor.monitor().enter("accept handler", handler, this);
        try {
            handler.accept(this);
        } catch (Exception e) {
            close();
            reactor.monitor().report(e);
        } finally {
            reactor.monitor().leave();
        }
    }

    /**
     * Sets the handler of received bytes, and starts reading. The handler takes what it can use, by
     * advancing the buffer's position; the rest is offered again in front of the next bytes. The
     * buffer has an {@linkplain ByteBuffer#array array}, and is valid until the handler returns.
     */
    public void onData(Consumer<ByteBuffer> handler) {
        owned().onData(Objects.requireNonNull(handler, "handler"));
    }

    /**
     * Sets what happens when the peer has finished sending. The default is {@link
     * #closeAfterFlush}.
     */
    public void onEnd(Runnable handler) {
        owned().endHandler = Objects.requireNonNull(handler, "handler");
    }

    /**
     * Forwards all input to {@code target}, which may be this connection, at the pace of the
     * target's peer; and then ends the target's output. It sets this connection's {@link #onData}
     * and {@link #onEnd}, and the target's {@link #onDrain}. If either closes, the other stays
     * open: see to that in {@link #onClose}.
     *
     * @throws IllegalArgumentException if {@code target} is on another loop
     */
    public void pipeTo(Connection target) {
        if (target.stream.loop() != stream.loop()) {
            throw new IllegalArgumentException("the " + target + " is on another loop");
        }
        target.onDrain(this::resumeReading);
        onEnd(target::shutdownOutput);
        onData(bytes -> {
            if (!target.write(bytes)) {
                pauseReading();
            }
        });
    }

    /** Sets what is called when the output queue, which a write had found full, is empty again. */
    public void onDrain(Runnable handler) {
        owned().drainHandler = Objects.requireNonNull(handler, "handler");
    }

    /**
     * Sets what is called once when the connection closes for any reason; now, if it has closed.
     */
    public void onClose(Runnable handler) {
        owned().onClose(Objects.requireNonNull(handler, "handler"));
    }

    /**
     * Copies all the remaining bytes to the output queue.
     *
     * @return false if the queue is now full, and the writer should wait for {@link #onDrain}; or
     *     if the connection is no longer open
     * @throws IllegalStateException after {@link #shutdownOutput}
     */
    public boolean write(ByteBuffer bytes) {
        return owned().write(bytes, /* isLent= */ false);
    }

    /** Is {@link #write(ByteBuffer)} for an array. */
    public boolean write(byte[] bytes) {
        return write(bytes, 0, bytes.length);
    }

    /** Is {@link #write(ByteBuffer)} for a part of an array. */
    public boolean write(byte[] bytes, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        return owned().write(bytes, offset, length);
    }

    /**
     * Is {@link #write(ByteBuffer)} with no copy, which pays from about 64 KiB. The connection
     * advances the buffer's position as the bytes leave, and moves it to the limit if they are
     * dropped. While the buffer {@linkplain ByteBuffer#hasRemaining has any remaining}, neither it
     * nor its bytes may be changed. To lend the same bytes twice, {@linkplain ByteBuffer#duplicate
     * duplicate} the buffer.
     *
     * <p>The loop reuses the buffers that it gives to data handlers, so one of those, or any view
     * of it, is copied after all. So is any read-only heap buffer that a data handler lends.
     */
    public boolean lend(ByteBuffer bytes) {
        return owned().write(bytes, /* isLent= */ true);
    }

    /**
     * While {@code hold} is true, flushes pass this connection by. What they released before still
     * leaves.
     */
    public void holdOutput(boolean hold) {
        owned().holdOutput(hold);
    }

    /** Stops reading and calling {@link #onData}, so that the peer has to slow down. */
    public void pauseReading() {
        owned().pauseReading();
    }

    /**
     * Undoes {@link #pauseReading}. Bytes that the handler left are offered again, as by {@link
     * #redeliver}.
     */
    public void resumeReading() {
        owned().resumeReading();
    }

    /** Offers the bytes that the handler has left to it again soon, even if no more arrive. */
    public void redeliver() {
        owned().redeliver();
    }

    /**
     * Ends the output once all that was written has left, and reads on. When both ways have ended,
     * it closes.
     */
    public void shutdownOutput() {
        owned().shutdownOutput();
    }

    /** Closes once all that was written has left. From now on, input and writes are dropped. */
    public void closeAfterFlush() {
        owned().closeAfterFlush();
    }

    /**
     * Is {@link #closeAfterFlush()} for a peer that may never read. After {@code timeout} it
     * {@linkplain #abort aborts}, with a {@link SocketTimeoutException} as its {@link #failure}.
     * Only the first time-out that is set counts.
     */
    public void closeAfterFlush(Duration timeout) {
        owned().closeAfterFlush(Objects.requireNonNull(timeout, "timeout"));
    }

    /**
     * Closes at once with a TCP reset, so that the peer sees a failure and not an end. The kernel
     * drops its output too. A Unix socket has no reset, and just closes.
     */
    public void abort() {
        owned().abort();
    }

    /** Closes at once, and drops any output that has not left. */
    @Override
    public void close() {
        owned().close(/* whole= */ stream.queuedBytes() == 0);
    }

    /** Tells whether the connection is neither closed nor closing. */
    public boolean isOpen() {
        return owned().isOpen();
    }

    /** Returns the failure of the socket that closed the connection, if one did. */
    public Optional<IOException> failure() {
        return Optional.ofNullable(owned().failure());
    }

    /** Returns how many written bytes have not left yet, which {@link #close} would drop. */
    public long queuedBytes() {
        return owned().queuedBytes();
    }

    /** Returns how many received bytes the handler has not taken yet. */
    public int unreadBytes() {
        return owned().unreadBytes();
    }

    /** Sets the size, from 1, at which the output queue counts as full. The default is 256 KiB. */
    public void setHighWaterMark(int bytes) {
        owned().highWaterBytes = checkSize("high-water mark", bytes, Integer.MAX_VALUE);
    }

    /**
     * Sets how many bytes the handler may leave untaken, from 1 to {@link #MAX_INPUT_BYTES}. With
     * more, the connection fails.
     */
    public void setInputLimit(int bytes) {
        owned().inputLimitBytes = checkSize("input limit", bytes, MAX_INPUT_BYTES);
    }

    private static int checkSize(String name, int bytes, int most) {
        if (bytes < 1 || bytes > most) {
            throw new IllegalArgumentException(
                    name + " " + bytes + " is not between 1 and " + most);
        }
        return bytes;
    }

    /** Sets TCP_NODELAY. It starts out on, since the loop gathers each tick's writes itself. */
    public void setNoDelay(boolean noDelay) {
        owned().setOption(Option.NO_DELAY, noDelay ? 1 : 0);
    }

    /**
     * Has TCP probe a peer that was silent for {@code idle}, and fail after about as long again.
     * The time counts in whole seconds, from 1 to 32,767. Zero, the default, turns probing off.
     */
    public void setKeepAlive(Duration idle) {
        boolean on = idle.compareTo(Duration.ZERO) > 0;
        owned().setOption(Option.KEEP_ALIVE, on ? 1 : 0);
        if (on) {
            int seconds = (int) Math.min(Math.max(idle.toSeconds(), 1), MAX_KEEP_ALIVE_SECONDS);
            stream.setOption(Option.KEEP_IDLE, seconds);
            stream.setOption(Option.KEEP_INTERVAL, Math.max(seconds / KEEP_ALIVE_PROBES, 1));
            stream.setOption(Option.KEEP_COUNT, KEEP_ALIVE_PROBES);
        }
    }

    /** Returns the peer's address. That of a Unix socket's client has an empty path. */
    public SocketAddress remoteAddress() {
        return stream.remoteAddress();
    }

    /** Asks the kernel for this end's address, which fails once the connection is closed. */
    public SocketAddress localAddress() throws IOException {
        return owned().localAddress();
    }

    /** Returns the socket's {@linkplain Descriptor#number number}, for logs. */
    public int descriptorNumber() {
        return stream.socket;
    }

    @Override
    public String toString() {
        return stream.toString();
    }
}
