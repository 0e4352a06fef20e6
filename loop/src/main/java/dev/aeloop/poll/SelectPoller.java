package dev.aeloop.poll;

import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import dev.aeloop.sys.Descriptors;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import dev.aeloop.sys.WakeUpPipe;
import java.io.IOException;

/** POSIX's select, woken through a pipe. It calls {@code pselect}, which takes nanoseconds. */
public final class SelectPoller implements Poller {
    private final Kernel kernel;
    private final int setSize;
    private final WakeUpPipe wakeUps;
    private final Timeout timeout;

    /**
     * The sets that are watched. The kernel overwrites those that it is given, so it gets copies.
     */
    private final long[] reads;

    private final long[] writes;
    private final long readyReads;
    private final long readyWrites;

    /** The highest descriptor in either set, plus one. */
    private int limit;

    public SelectPoller(Kernel kernel) throws IOException {
        this.kernel = kernel;
        setSize = kernel.value(Constant.FD_SETSIZE);
        reads = new long[setSize / Long.SIZE];
        writes = new long[reads.length];
        wakeUps = new WakeUpPipe(kernel);
        timeout = new Timeout();
        readyReads = Memory.allocate(2L * setSize / Byte.SIZE);
        readyWrites = readyReads + setSize / Byte.SIZE;
        try {
            change(wakeUps.descriptor(), Mask.NONE, Mask.READABLE);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    @Override
    public void resize(int capacity) {
        // The sets have a fixed size.
    }

    @Override
    public void change(int descriptor, int oldMask, int newMask) throws IOException {
        if (descriptor >= setSize) {
            throw new IOException(
                    "descriptor " + descriptor + " does not fit select's FD_SETSIZE of " + setSize);
        }
        if (oldMask == Mask.NONE && !Descriptors.isOpen(kernel, descriptor)) {
            throw new IOException("descriptor " + descriptor + " is not open");
        }
        setMask(descriptor, newMask);
    }

    private void setMask(int descriptor, int mask) {
        int word = descriptor / Long.SIZE;
        long bit = 1L << descriptor;
        reads[word] = (mask & Mask.READABLE) != 0 ? reads[word] | bit : reads[word] & ~bit;
        writes[word] = (mask & Mask.WRITABLE) != 0 ? writes[word] | bit : writes[word] & ~bit;
        limit = Math.max(limit, descriptor + 1);
        while (limit > 0 && !isWatched(limit - 1)) {
            limit--;
        }
    }

    private boolean isWatched(int descriptor) {
        int word = descriptor / Long.SIZE;
        return ((reads[word] | writes[word]) & (1L << descriptor)) != 0;
    }

    @Override
    public void poll(long timeoutNanos, Sink sink) throws IOException {
        int words = (limit + Long.SIZE - 1) / Long.SIZE;
        for (int word = 0; word < words; word++) {
            Memory.putLong(readyReads + (long) word * Long.BYTES, reads[word]);
            Memory.putLong(readyWrites + (long) word * Long.BYTES, writes[word]);
        }
        long timespec = timeout.of(timeoutNanos);
        int count = kernel.call(Call.PSELECT, limit, readyReads, readyWrites, 0, timespec, 0);
        if (kernel.failedWith(count, Constant.EBADF)) {
            forgetClosed();
        } else if (!kernel.wouldBlock(count) && kernel.check(Call.PSELECT, count) > 0) {
            report(readyReads, words, Mask.READABLE, sink);
            report(readyWrites, words, Mask.WRITABLE, sink);
        }
    }

    private void report(long set, int words, int direction, Sink sink) {
        for (int word = 0; word < words; word++) {
            long bits = Memory.getLong(set + (long) word * Long.BYTES);
            for (; bits != 0; bits &= bits - 1) {
                int descriptor = word * Long.SIZE + Long.numberOfTrailingZeros(bits);
                if (descriptor == wakeUps.descriptor()) {
                    wakeUps.clear();
                } else {
                    sink.ready(descriptor, direction);
                }
            }
        }
    }

    /** Drops descriptors that other code has closed, since one of them would fail every poll. */
    private void forgetClosed() {
        for (int descriptor = 0; descriptor < limit; descriptor++) {
            if (isWatched(descriptor) && !Descriptors.isOpen(kernel, descriptor)) {
                setMask(descriptor, Mask.NONE);
            }
        }
    }

    @Override
    public void wakeUp() {
        wakeUps.signal();
    }

    @Override
    public void close() {
        wakeUps.close();
        timeout.close();
        Memory.free(readyReads);
    }
}
