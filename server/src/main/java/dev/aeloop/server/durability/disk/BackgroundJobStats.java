package dev.aeloop.server.durability.disk;

import dev.aeloop.server.base.time.Clock;

/**
 * The runs of BGSAVE or of BGREWRITEAOF: their figures for INFO, and the back-off after a failure.
 */
public final class BackgroundJobStats {
    private static final long RETRY_SECONDS = 2;
    private static final long MAX_RETRY_SECONDS = 30;

    private final Clock clock;
    private boolean running;
    private long startNanos;
    private long endNanos;
    private long lastSeconds = -1;
    private long count;
    private long failuresInARow;

    public BackgroundJobStats(Clock clock) {
        this.clock = clock;
    }

    public void begin() {
        running = true;
        startNanos = clock.update();
        count++;
    }

    public void end(boolean succeeded) {
        cancel();
        endNanos = clock.update();
        lastSeconds = clock.secondsSince(startNanos);
        failuresInARow = succeeded ? 0 : failuresInARow + 1;
    }

    public void cancel() {
        running = false;
    }

    /** Forgets the failures, since the work has been done another way, such as by SAVE. */
    public void clearFailures() {
        failuresInARow = 0;
    }

    public void resetCount() {
        count = 0;
    }

    /**
     * Tells whether the back-off after the last failure has passed, so that an automatic run may
     * start.
     */
    public boolean mayRetry() {
        long pause = Math.min(failuresInARow * RETRY_SECONDS, MAX_RETRY_SECONDS);
        return failuresInARow == 0 || clock.secondsSince(endNanos) >= pause;
    }

    public long count() {
        return count;
    }

    public long failuresInARow() {
        return failuresInARow;
    }

    public String status() {
        return failuresInARow == 0 ? "ok" : "err";
    }

    public long lastSeconds() {
        return lastSeconds;
    }

    public long currentSeconds() {
        return running ? clock.secondsSince(startNanos) : -1;
    }
}
