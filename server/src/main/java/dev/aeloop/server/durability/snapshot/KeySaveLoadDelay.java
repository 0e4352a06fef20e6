package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Setting;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.locks.LockSupport;

/**
 * Applies {@code rdb-key-save-delay} or {@code key-load-delay}, with which tests slow down saving
 * and loading. A change also applies to a pause that has begun. May be used from any thread.
 */
public final class KeySaveLoadDelay {
    /** What a thread does between the slices of a long pause. */
    public interface Interlude {
        void run() throws IOException;
    }

    private static final long NANOS_PER_MICRO = 1_000;
    private static final long SLICE_NANOS = 1_000_000;

    private volatile int setting;

    public KeySaveLoadDelay(Config config, Setting<Integer> source) {
        setting = config.get(source);
        config.afterChange(source, () -> setting = config.get(source));
    }

    public boolean isSet() {
        return setting != 0;
    }

    /** Returns the total pause for {@code keyCount} keys. */
    long nanosFor(long keyCount) {
        long micros = setting;
        // A cast from double saturates, where a product of longs would overflow.
        return micros >= 0
                ? (long) ((double) keyCount * micros * NANOS_PER_MICRO)
                : keyCount / -micros * NANOS_PER_MICRO;
    }

    /**
     * Pauses the calling thread for one key. An interrupt ends the pause with an exception.
     *
     * @param keyNumber counts the keys so far, from 1
     */
    public void pause(long keyNumber, Interlude interlude) throws IOException {
        if (setting == 0) {
            return;
        }
        long start = System.nanoTime();
        long left;
        while ((left = nanosForKey(keyNumber) - (System.nanoTime() - start)) > 0) {
            LockSupport.parkNanos(Math.min(left, SLICE_NANOS));
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("it was cancelled");
            }
            interlude.run();
        }
    }

    private long nanosForKey(long keyNumber) {
        long micros = setting;
        return micros < 0 && keyNumber % micros == 0 ? NANOS_PER_MICRO : nanosFor(1);
    }
}
