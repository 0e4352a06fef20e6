package dev.aeloop.core;

import java.io.IOException;

/**
 * The events that one descriptor is watched for, and those that have fired. Fired events are kept
 * here rather than by descriptor number, so none can reach a later descriptor with that number.
 */
public final class Registration {
    /** An event that only {@link #post} fires. Its bit is distinct from the poller's directions. */
    public static final int POSTED = 8;

    public interface Handler {
        /** Handles the fired events, and must {@link Registration#take} each of them. */
        void ready() throws IOException;

        /** Called when {@link #ready} has thrown, to stop further events if that is needed. */
        void abandon();
    }

    private final FileEvents files;
    final int descriptor;
    final Handler handler;
    int mask;
    int fired;
    boolean queued;
    boolean running;

    /** True while the descriptor is out of the poller, as its handler runs a nested tick. */
    boolean suspended;

    Registration(FileEvents files, int descriptor, Handler handler) {
        this.files = files;
        this.descriptor = descriptor;
        this.handler = handler;
    }

    /** Adds directions to those that are watched. If that fails, nothing has changed. */
    public void watch(int directions) throws IOException {
        files.watch(this, directions);
    }

    /** Stops watching for {@code events}, and drops any of them that have already fired. */
    public void unwatch(int events) {
        files.unwatch(this, events);
    }

    /** Fires {@code events} without a poll, so that the next dispatch calls the handler. */
    public void post(int events) {
        files.post(this, events);
    }

    public int mask() {
        return mask;
    }

    public int fired() {
        return fired;
    }

    public boolean isRunning() {
        return running;
    }

    /** Returns which of {@code events} have fired, and clears them. */
    public int take(int events) {
        int taken = fired & events;
        fired &= ~events;
        return taken;
    }
}
