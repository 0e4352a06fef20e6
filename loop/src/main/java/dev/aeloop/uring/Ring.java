package dev.aeloop.uring;

import dev.aeloop.poll.Poller;
import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The submission and completion queues. The kernel works on them, and on any buffer, only while the
 * one thread that enabled the ring is in {@link #enter}; so plain reads and writes suffice.
 */
final class Ring implements AutoCloseable {
    private static final int REQUESTS = 512;
    private static final int COMPLETIONS = 2048;
    private static final int REQUEST_BYTES = 64;
    private static final int COMPLETION_BYTES = 16;

    private static final int SETUP_CQSIZE = 1 << 3;
    private static final int SETUP_R_DISABLED = 1 << 6;
    private static final int SETUP_SUBMIT_ALL = 1 << 7;
    private static final int SETUP_SINGLE_ISSUER = 1 << 12;
    private static final int SETUP_DEFER_TASKRUN = 1 << 13;
    private static final int ENTER_GETEVENTS = 1;
    private static final int ENTER_EXT_ARG = 1 << 3;
    private static final int REGISTER_ENABLE_RINGS = 12;
    private static final int SQ_CQ_OVERFLOW = 1 << 1;
    private static final int OFF_SQES = 0x10000000;

    // In struct io_uring_params.
    private static final int PARAMS_BYTES = 120;
    private static final int CQ_ENTRIES = 4;
    private static final int PARAMS_FLAGS = 8;
    private static final int SQ_HEAD = 40;
    private static final int SQ_TAIL = 44;
    private static final int SQ_FLAGS = 56;
    private static final int SQ_ARRAY = 64;
    private static final int CQ_HEAD = 80;
    private static final int CQ_TAIL = 84;
    private static final int CQ_CQES = 100;

    // In struct io_uring_sqe, which starts with its opcode, flags and ioprio.
    private static final int SQE_FD = 4;
    private static final int SQE_ADDR = 16;
    private static final int SQE_LEN = 24;
    private static final int SQE_OPTIONS = 28;
    private static final int SQE_USER_DATA = 32;

    // In struct io_uring_cqe, which starts with its user_data.
    private static final int CQE_RES = 8;
    private static final int CQE_FLAGS = 12;

    // In struct io_uring_getevents_arg, which a timespec follows here.
    private static final int WAIT_TIMESPEC = 16;
    private static final int WAIT_BYTES = 24;

    private static final int OP_POLL_ADD = 6;
    private static final int OP_ASYNC_CANCEL = 14;
    private static final int OP_SEND = 26;
    private static final int OP_RECV = 27;
    private static final int SQE_BUFFER_SELECT = 1 << 5;
    private static final int SQE_CQE_SKIP_SUCCESS = 1 << 6;
    private static final int RECVSEND_POLL_FIRST = 1;
    private static final int RECV_MULTISHOT = 1 << 1;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int MSG_WAITALL = 0x100;

    /** Only io_uring makes the loop see this error. */
    private static final int EBUSY = 16;

    /** Called for each completion. It must not queue a request. */
    interface Completions {
        void completed(long tag, int result, int flags);
    }

    final Pages pages;
    private final Kernel kernel;
    private final int descriptor;
    private final long params;
    private final long waitArguments;
    private final long queues;
    private final long requests;
    private @Nullable Thread issuer;

    Ring(Kernel kernel) throws IOException {
        this.kernel = kernel;
        pages = new Pages(kernel);
        params = pages.allocate(PARAMS_BYTES + WAIT_BYTES + 2L * Long.BYTES);
        waitArguments = params + PARAMS_BYTES;
        Memory.putInt(params + CQ_ENTRIES, COMPLETIONS);
        Memory.putInt(
                params + PARAMS_FLAGS,
                SETUP_CQSIZE
                        | SETUP_R_DISABLED
                        | SETUP_SUBMIT_ALL
                        | SETUP_SINGLE_ISSUER
                        | SETUP_DEFER_TASKRUN);
        descriptor = kernel.call(Call.IO_URING_SETUP, REQUESTS, params, 0, 0);
        try {
            kernel.check(Call.IO_URING_SETUP, descriptor);
            long queueBytes =
                    Math.max(
                            Memory.getInt(params + SQ_ARRAY) + REQUESTS * Integer.BYTES,
                            Memory.getInt(params + CQ_CQES) + COMPLETIONS * COMPLETION_BYTES);
            queues = pages.share(queueBytes, descriptor, 0);
            requests = pages.share((long) REQUESTS * REQUEST_BYTES, descriptor, OFF_SQES);
        } catch (IOException e) {
            close();
            throw e;
        }
        for (int i = 0; i < REQUESTS; i++) {
            Memory.putInt(field(SQ_ARRAY) + (long) i * Integer.BYTES, i);
        }
    }

    void register(int operation, long argument, int count) throws IOException {
        kernel.require(Call.IO_URING_REGISTER, descriptor, operation, argument, count);
    }

    /** Makes the calling thread the ring's only issuer of requests, unless it already has one. */
    void enable() throws IOException {
        if (issuer == null) {
            register(REGISTER_ENABLE_RINGS, 0, 0);
            issuer = Thread.currentThread();
        }
    }

    /**
     * Tells whether this thread may enter the ring. It may not before the first poll, or when it
     * closes a loop whose own thread has ended.
     */
    boolean isCallerTheIssuer() {
        return issuer == Thread.currentThread();
    }

    int queuedCount() {
        return Memory.getInt(field(SQ_TAIL)) - Memory.getInt(field(SQ_HEAD));
    }

    int room() {
        return REQUESTS - queuedCount();
    }

    void poll(int target, int events, long tag) {
        queue(OP_POLL_ADD, 0, 0, target, 0, 0, events, tag);
    }

    /**
     * Queues a multishot receive into {@link ReceiveBuffers}, which lasts until the end or a
     * failure. It polls first, or else an idle socket would fail at once, over and over, while no
     * buffer is free.
     */
    void receive(int socket, long tag) {
        queue(
                OP_RECV,
                SQE_BUFFER_SELECT,
                RECV_MULTISHOT | RECVSEND_POLL_FIRST,
                socket,
                0,
                0,
                0,
                tag);
    }

    /**
     * Queues a send. It ends during the next enter, and posts a completion only if it is short or
     * fails.
     */
    void send(int socket, long address, int length, long tag) {
        int flags = MSG_DONTWAIT | MSG_WAITALL | kernel.value(Constant.MSG_NOSIGNAL);
        queue(OP_SEND, SQE_CQE_SKIP_SUCCESS, 0, socket, address, length, flags, tag);
    }

    /** Queues a cancellation. If the request has already ended, this completes with the tag 0. */
    void cancel(long tag) {
        queue(OP_ASYNC_CANCEL, SQE_CQE_SKIP_SUCCESS, 0, -1, tag, 0, 0, 0);
    }

    /** Fills in a struct io_uring_sqe. The fields that are left out stay 0 for ever. */
    private void queue(
            int operation,
            int flags,
            int priority,
            int target,
            long address,
            int length,
            int options,
            long tag) {
        int tail = Memory.getInt(field(SQ_TAIL));
        long request = requests + (long) (tail & (REQUESTS - 1)) * REQUEST_BYTES;
        Memory.putInt(request, operation | (flags << 8) | (priority << 16));
        Memory.putInt(request + SQE_FD, target);
        Memory.putLong(request + SQE_ADDR, address);
        Memory.putInt(request + SQE_LEN, length);
        Memory.putInt(request + SQE_OPTIONS, options);
        Memory.putLong(request + SQE_USER_DATA, tag);
        Memory.putInt(field(SQ_TAIL), tail + 1);
    }

    /**
     * Submits the queued requests, waits for a completion, and takes all that there are.
     *
     * @return false if a signal ended the wait
     */
    boolean enter(long timeoutNanos, Completions completions) throws IOException {
        long timespec = waitArguments + WAIT_BYTES;
        Memory.putTimespec(timespec, timeoutNanos);
        Memory.putLong(
                waitArguments + WAIT_TIMESPEC, timeoutNanos == Poller.FOREVER ? 0 : timespec);
        int awaited = timeoutNanos == 0 ? 0 : 1;
        int flags = ENTER_GETEVENTS | ENTER_EXT_ARG;
        do {
            int result =
                    kernel.call(
                            Call.IO_URING_ENTER,
                            descriptor,
                            queuedCount(),
                            awaited,
                            flags,
                            waitArguments,
                            WAIT_BYTES);
            if (!kernel.failedWith(result, Constant.ETIME)
                    && result != -EBUSY
                    && !kernel.wouldBlock(result)) {
                kernel.check(Call.IO_URING_ENTER, result);
            }
            reap(completions);
            if (kernel.failedWith(result, Constant.EINTR)) {
                return false;
            }
            awaited = 0;
        } while (!isDrained());
        return true;
    }

    /**
     * Tells whether the kernel has every request, and holds no completion back for want of room.
     */
    boolean isDrained() {
        return queuedCount() == 0 && (Memory.getInt(field(SQ_FLAGS)) & SQ_CQ_OVERFLOW) == 0;
    }

    private void reap(Completions completions) {
        int tail = Memory.getInt(field(CQ_TAIL));
        for (int head = Memory.getInt(field(CQ_HEAD)); head != tail; head++) {
            long completion = field(CQ_CQES) + (long) (head & (COMPLETIONS - 1)) * COMPLETION_BYTES;
            completions.completed(
                    Memory.getLong(completion),
                    Memory.getInt(completion + CQE_RES),
                    Memory.getInt(completion + CQE_FLAGS));
        }
        Memory.putInt(field(CQ_HEAD), tail);
    }

    /** Returns the address of a queue's field, whose offset the kernel has put in the params. */
    private long field(int param) {
        return queues + Memory.getInt(params + param);
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            kernel.close(descriptor);
        }
        pages.close();
    }
}
