package dev.aeloop.server.durability.replication;

import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.time.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Replica side: the back-off after a command or snapshot from the primary could not be applied. It
 * lasts until a sync succeeds. Each retry costs the primary a full sync, so the wait doubles.
 */
final class PrimaryLinkBackoff {
    private static final long MAX_WAIT_SECONDS = 256;

    /** A replica that has followed for this long starts again from the shortest wait. */
    private static final long RECOVERY_SECONDS = 600;

    private final Clock clock;
    private @Nullable String reason;
    private long waitSeconds;
    private long changedNanos;

    PrimaryLinkBackoff(Clock clock) {
        this.clock = clock;
    }

    /** Returns why the replica stopped following its primary, or null if it has not. */
    @Nullable String reason() {
        return reason;
    }

    /** Begins or prolongs the back-off, and returns the seconds until the next attempt. */
    long begin(String cause) {
        if (reason == null && clock.secondsSince(changedNanos) >= RECOVERY_SECONDS) {
            waitSeconds = 0;
        }
        reason = cause;
        changedNanos = clock.nanos();
        waitSeconds = Math.min(Math.max(2 * waitSeconds, 1), MAX_WAIT_SECONDS);
        return waitSeconds;
    }

    void end() {
        if (reason != null) {
            reason = null;
            changedNanos = clock.nanos();
        }
    }

    /** Lets the next attempt begin at once, since an operator has asked for it. */
    void skipWait() {
        waitSeconds = 0;
    }

    boolean mayRetry() {
        return secondsLeft() == 0;
    }

    void describe(InfoFields out) {
        if (reason != null) {
            out.add("master_link_stop_reason", reason)
                    .add("master_link_retry_in_seconds", secondsLeft());
        }
    }

    private long secondsLeft() {
        return reason == null ? 0 : Math.max(waitSeconds - clock.secondsSince(changedNanos), 0);
    }
}
