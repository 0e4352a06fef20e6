package dev.aeloop.server.net.iothreads;

import static java.util.Objects.requireNonNull;

import dev.aeloop.net.Connection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * A client's connection, on its I/O thread. It decides nothing: it passes on all that it reads,
 * with an outline, and does as its {@link IoThreadLink} says.
 */
final class IoThreadConnection implements Batch.Target {
    /** Less output than this counts as gone once it is queued, which spares following it. */
    private static final int LAGGING_BYTES = 16 * 1024;

    /** An unfinished request of up to this size is sent again with its rest, and so is outlined. */
    private static final int MAX_REPEATED_BYTES = 4 * 1024;

    private final IoThread thread;
    private final IoThreadLink link;
    private @Nullable Connection connection;
    private volatile @Nullable IOException failure;
    private volatile long goneBytes;
    private long writtenBytes;
    private int repeatedBytes;
    private boolean lagging;
    private boolean paused;
    private boolean stalled;

    IoThreadConnection(IoThread thread, IoThreadLink link) {
        this.thread = thread;
        this.link = link;
    }

    /** Counts the written bytes that have left. Any thread may ask. */
    long goneBytes() {
        return goneBytes;
    }

    void adopt(Connection adopted) {
        connection = adopted;
        adopted.setHighWaterMark(LAGGING_BYTES);
        adopted.onDrain(this::drained);
        // The news is made now, so that a full heap cannot lose it.
        Runnable closed = () -> link.noteClosed(failure);
        adopted.onClose(() -> {
            thread.removeLagging(this);
            failure = adopted.failure().orElse(null);
            thread.tell(link, closed);
        });
    }

    /** Does something with the connection, unless that failed to arrive. */
    void apply(Consumer<Connection> action) {
        if (connection != null) {
            action.accept(connection);
        } else {
            thread.tell(link, () -> link.noteClosed(new ClosedChannelException()));
        }
    }

    void startTls(Connection plain, SSLEngine engine, Duration timeout) {
        var unused =
                plain.startTls(engine, timeout)
                        .whenComplete((unusedSSLSession, cause) ->
                                thread.tell(link, () -> link.noteHandshake(cause)));
    }

    void startReading(Connection source) {
        Runnable ended = link::noteEnd;
        source.onEnd(() -> thread.tell(link, ended));
        source.onData(this::read);
    }

    void setPaused(boolean pause) {
        paused = pause;
        updateReading();
    }

    void unstall() {
        stalled = false;
        updateReading();
    }

    private void updateReading() {
        apply(paused || stalled ? Connection::pauseReading : Connection::resumeReading);
    }

    @SuppressWarnings("ByteBufferBackingArray") // A connection's buffers are whole arrays.
    private void read(ByteBuffer input) {
        if (input.remaining() == repeatedBytes) {
            return;
        }
        if (thread.inbound.isFull()) {
            stalled = true;
            thread.stall(this);
            updateReading();
            return;
        }
        try {
            Batch.Item piece =
                    thread.inbound
                            .filling()
                            .add(link, input.array(), input.position(), input.remaining());
            piece.repeatedBytes = repeatedBytes;
            int end = piece.offset + piece.length;
            int unfinished =
                    end - piece.outline().scan(thread.parser, piece.array, piece.offset, end);
            repeatedBytes = unfinished <= MAX_REPEATED_BYTES ? unfinished : 0;
            input.position(input.limit() - repeatedBytes);
        } catch (OutOfMemoryError e) {
            fail(e);
        }
    }

    @Override
    public void take(Batch.Item piece) {
        writtenBytes += piece.length;
        if (connection != null
                && !connection.write(piece.array, piece.offset, piece.length)
                && !lagging
                && connection.isOpen()) {
            lagging = true;
            thread.addLagging(this);
        }
        publishProgress();
    }

    void publishProgress() {
        goneBytes = writtenBytes - (lagging ? requireNonNull(connection).queuedBytes() : 0);
    }

    private void drained() {
        lagging = false;
        thread.removeLagging(this);
        publishProgress();
        thread.tell(link, link::noteDrained);
    }

    @Override
    public void fail(Throwable cause) {
        apply(Connection::close);
        link.logFailure(cause);
    }
}
