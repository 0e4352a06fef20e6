package dev.aeloop.server.net.iothreads;

import static java.util.Objects.requireNonNull;

import dev.aeloop.net.Connection;
import dev.aeloop.server.base.resp.ParsedOffsets;
import dev.aeloop.server.dispatch.client.ClientLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Offers what an I/O thread has read to a client's receiver, as a {@link Connection} would. Input
 * is served straight from its batch, with the outline, unless earlier input is waiting.
 */
final class IoThreadInput {
    private final IoThreads threads;
    private final IoThreadLink link;
    private ClientLink.@Nullable Receiver receiver;
    private @Nullable Runnable endHandler;
    private QueryBuffer backlog = new QueryBuffer();

    /**
     * Is what the receiver is looking at. Nested ticks add to the backlog, which comes after it.
     */
    private @Nullable ByteBuffer offered;

    private int limitBytes = Connection.MAX_INPUT_BYTES;
    private boolean reads = true;
    private boolean paused;
    private boolean offerDue;
    private boolean missedOffer;
    private boolean endDue;

    IoThreadInput(IoThreads threads, IoThreadLink link) {
        this.threads = threads;
        this.link = link;
    }

    void onData(ClientLink.Receiver handler) {
        receiver = handler;
    }

    void onEnd(Runnable handler) {
        endHandler = handler;
    }

    void setLimit(int bytes) {
        limitBytes = bytes;
    }

    void setPaused(boolean pause) {
        paused = pause;
        updateReading();
        redeliver();
    }

    /** As with a connection, a client is not read in the ticks that its own request nests. */
    private void updateReading() {
        boolean shouldRead = !paused && !missedOffer;
        if (reads != shouldRead) {
            reads = shouldRead;
            link.orderPause(!reads);
        }
    }

    int size() {
        return backlog.size() + (offered == null ? 0 : offered.remaining());
    }

    void arrive(Batch.Item piece) {
        if (!link.isOpen()) {
            return;
        }
        ByteBuffer bytes = piece.bytes();
        // A backlog begins with a request. If the piece repeats all of it, so does the piece.
        if (mayOffer() && backlog.size() == piece.repeatedBytes) {
            backlog.clear();
            offer(bytes, piece.outline(), null);
        } else {
            backlog.add(bytes.position(piece.offset + piece.repeatedBytes));
            offerBacklog();
        }
        enforceLimit();
    }

    /** What was on its way when reading stopped counts only once it has been offered. */
    private void enforceLimit() {
        if (mayOffer() && !offerDue && size() > limitBytes) {
            link.close(new IOException("over " + limitBytes + " bytes of input were left untaken"));
        }
    }

    void end() {
        endDue = true;
        endIfDue();
    }

    void redeliver() {
        if (!offerDue && !paused && link.isOpen()) {
            offerDue = true;
            threads.callSoon(link, this::offerAgain);
        }
    }

    void discard() {
        backlog.clear();
    }

    private boolean mayOffer() {
        return !paused && offered == null && link.isOpen();
    }

    private void offerAgain() {
        offerDue = false;
        offerBacklog();
        enforceLimit();
        endIfDue();
    }

    private void offerBacklog() {
        if (offered != null) {
            missedOffer = true;
            updateReading();
        } else if (mayOffer() && backlog.size() > 0) {
            QueryBuffer source = backlog;
            backlog = new QueryBuffer();
            offer(source.bytes(), null, source);
        }
    }

    /** Keeps what the receiver leaves, in front of whatever has arrived meanwhile. */
    private void offer(
            ByteBuffer bytes, @Nullable ParsedOffsets outline, @Nullable QueryBuffer source) {
        offered = bytes;
        try {
            requireNonNull(receiver).receive(bytes, outline);
        } finally {
            offered = null;
        }
        if (link.isOpen() && bytes.hasRemaining()) {
            QueryBuffer left = source;
            if (left == null) {
                left = new QueryBuffer();
                left.add(bytes);
            }
            left.add(backlog.bytes());
            left.trim();
            backlog = left;
        }
        if (missedOffer) {
            missedOffer = false;
            updateReading();
            redeliver();
        }
    }

    /** The end waits while the receiver is due to see its bytes again. */
    private void endIfDue() {
        if (endDue && offered != null) {
            missedOffer = true;
        } else if (endDue && mayOffer() && !offerDue) {
            endDue = false;
            requireNonNull(endHandler).run();
        }
    }
}
