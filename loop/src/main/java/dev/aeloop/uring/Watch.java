package dev.aeloop.uring;

import dev.aeloop.poll.Mask;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One descriptor's state: the watched mask, the requests in flight, and their results. */
final class Watch {
    /** The state of a connection's multishot receive. */
    enum ReceiveState {
        /** Nothing has been received yet, so it is polled like any descriptor. */
        POLLED,
        /** No receive is in flight, so a plain {@code recv} is safe. */
        IDLE,
        RECEIVING,
        CANCELLING,
        /** The peer has finished. Only the queued bytes are left. */
        ENDED
    }

    /** A poll mask with no direction. Any poll still reports a hang-up or a peer's half-close. */
    private static final int ONLY_HANG_UP = 4;

    /** How many short reads in a row end bulk mode. A large message often ends in one. */
    private static final byte SHORT_READS_TO_END_BULK = 8;

    final int descriptor;

    /** Distinguishes this from earlier uses of the number, whose completions may still come. */
    final int serial;

    /** An epoll instance that is polled instead, when exactly {@link #proxyMask} is wanted. */
    int proxy;

    int proxyMask;

    int mask;
    boolean listed;

    /** The polls and receives whose last completion has not come. Each keeps the file open. */
    int requestCount;

    int polledMask;
    int pollSerial;
    boolean polledByProxy;
    int firedMask;

    /** The peer sends no more, so a plain read never blocks, and every poll ends at once. */
    boolean hungUp;

    ReceiveState receiveState = ReceiveState.POLLED;
    int firstBuffer = ReceiveBuffers.NONE;
    int lastBuffer;
    private byte shortReadsLeft;

    long sendBatch;
    int sendStart;
    int sendEnd;

    /** The rest of a send that found the socket full. It must be sent before any other bytes. */
    @Nullable ByteBuffer unsent;

    @Nullable IOException failure;

    Watch(int descriptor, int serial) {
        this.descriptor = descriptor;
        this.serial = serial;
    }

    boolean wantsInput() {
        return (mask & Mask.READABLE) != 0;
    }

    void noteRead(int bytes) {
        if (bytes >= ReceiveBuffers.BUFFER_BYTES) {
            shortReadsLeft = SHORT_READS_TO_END_BULK;
        } else if (shortReadsLeft > 0) {
            shortReadsLeft--;
        }
    }

    /**
     * Tells whether input is in bulk mode, which uses polls and plain reads. The ring's buffers
     * would be slower, since together they do not fit in the cache.
     */
    boolean getsBulk() {
        return shortReadsLeft > 0;
    }

    boolean hasInput() {
        return firstBuffer != ReceiveBuffers.NONE
                || receiveState == ReceiveState.ENDED
                || (receiveState == ReceiveState.IDLE && hungUp);
    }

    /**
     * Returns what to poll for. A multishot receive can miss a reset that follows the last bytes,
     * so a reader is always polled for a hang-up.
     */
    int maskToPoll() {
        boolean pollsInput =
                receiveState == ReceiveState.POLLED
                        || (receiveState == ReceiveState.IDLE && getsBulk());
        int directions = pollsInput ? mask : mask & Mask.WRITABLE;
        if (unsent != null) {
            directions |= Mask.WRITABLE;
        }
        return directions == Mask.NONE && wantsInput() && !hungUp ? ONLY_HANG_UP : directions;
    }

    int readyMask() {
        return mask
                & (firedMask
                        | (hasInput() ? Mask.READABLE : 0)
                        | (failure == null ? 0 : Mask.BOTH));
    }
}
