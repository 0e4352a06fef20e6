package dev.aeloop.core;

import java.io.IOException;

/**
 * One descriptor's interest in events, and the events that wait for its handler. Events are kept
 * here and not under the descriptor's number, so none can reach a later user of that number.
 */
public final class Registration {
    /** An event that the loop raises for itself, beside those of {@link Mask}. */
    public static final int POSTED = 8;

    public interface Handler {
        /** Serves the events, each of which it must {@link Registration#take}. */
        void ready() throws IOException;

        /** Makes sure that no more events come, after {@link #ready} has thrown. */
        void abandon();
    }

    private final FileEvents files;
    final int descriptor;
    final Handler handler;
    int mask;
    int fired;
    boolean queued;
    boolean running;

    /** Is out of the poller for now, because its handler is running a nested tick. */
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

    /** Returns which of {@code events} were waiting. They wait no longer. */
    public int take(int events) {
        int taken = fired & events;
        fired &= ~events;
        return taken;
    }
}
