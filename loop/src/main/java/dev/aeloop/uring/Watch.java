package dev.aeloop.uring;

import dev.aeloop.poll.Mask;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What the loop wants of one descriptor, what the kernel has been asked, and what it has said. */
final class Watch {
    /** How bytes come from a connection. */
    enum ReceiveState {
        /** It has never been received from, and is polled like any descriptor. */
        POLLED,
        /** No request is receiving, so a plain call may. */
        IDLE,
        RECEIVING,
        CANCELLING,
        /** Nothing follows the bytes that are queued. */
        ENDED
    }

    /** In a mask to poll, no direction: every poll reports a hang-up and a peer's half-close. */
    private static final int ONLY_HANG_UP = 4;

    /** A large message often ends in a short read, so one such is no sign of a change. */
    private static final byte SHORT_READS_TO_END_BULK = 8;

    final int descriptor;

    /** Tells this use of the number from earlier ones, whose completions may still come. */
    final int serial;

    /** Is polled in the descriptor's place, when just {@link #proxyMask} is wanted. */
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

    /** The peer sends no more, so a plain call never has to wait, and a poll never does. */
    boolean hungUp;

    ReceiveState receiveState = ReceiveState.POLLED;
    int firstBuffer = ReceiveBuffers.NONE;
    int lastBuffer;
    private byte shortReadsLeft;

    long sendBatch;
    int sendStart;
    int sendEnd;

    /** The end of a send that found the socket full. It has to leave before any other bytes. */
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

    /** Bulk is polled for and read by plain calls, as the ring's buffers do not fit the cache. */
    boolean getsBulk() {
        return shortReadsLeft > 0;
    }

    boolean hasInput() {
        return firstBuffer != ReceiveBuffers.NONE
                || receiveState == ReceiveState.ENDED
                || (receiveState == ReceiveState.IDLE && hungUp);
    }

    /** A multishot receive can miss a reset behind the last bytes, so a poll looks out for it. */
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
