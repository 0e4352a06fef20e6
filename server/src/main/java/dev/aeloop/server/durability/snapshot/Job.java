package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.storage.keyspace.Snapshot;
import org.jspecify.annotations.Nullable;

/** One snapshot on its way to a destination. */
final class Job {
    /** With this much waiting for the destination, the walk pauses. */
    private static final long WALK_BACKLOG_BYTES = 2 << 20;

    final Snapshot snapshot;
    final Encoder encoder;
    final long keyCount;
    final Destination destination;

    /** Whether a writer is waiting. */
    boolean isAwaited;

    /** Is null if the snapshot must not be slowed down. */
    private final @Nullable KeyDelay delay;

    /** The keys whose delay has passed. */
    private long delayedCount;

    private long pauseStartNanos = System.nanoTime();
    private boolean ended;

    Job(
            Snapshot snapshot,
            Encoder encoder,
            Destination destination,
            long keyCount,
            @Nullable KeyDelay delay) {
        this.delay = delay;
        this.snapshot = snapshot;
        this.encoder = encoder;
        this.destination = destination;
        this.keyCount = keyCount;
    }

    /** Does some tens of microseconds of work, unless it has ended or has to wait. */
    boolean tryStep() {
        if (isLost()) {
            // The walk goes on, to leave every entry's mark as the next snapshot needs it.
            encoder.stop();
        } else if (destination.backlogBytes() >= allowedBacklogBytes()) {
            return false;
        }
        if (encoder.isBehind()) {
            encoder.catchUpSome();
        } else if (pauseNanos() > 0) {
            return false;
        } else if (!ended && !walkSome()) {
            ended = true;
            snapshot.end();
            encoder.end();
        }
        return !ended;
    }

    private boolean walkSome() {
        delayedCount = encoder.takenCount();
        pauseStartNanos = System.nanoTime();
        return snapshot.step();
    }

    /** Returns what is left of the delay for the last step's keys. */
    long pauseNanos() {
        long nanos =
                delay == null || isLost() ? 0 : delay.nanosFor(encoder.takenCount() - delayedCount);
        return nanos == 0 ? 0 : nanos - (System.nanoTime() - pauseStartNanos);
    }

    boolean hasEnded() {
        return ended;
    }

    boolean isLost() {
        return encoder.isStopped() || destination.isLost();
    }

    boolean isBackedUp() {
        return !ended
                && !isLost()
                && destination.backlogBytes() + encoder.waitingBytes() >= destination.slackBytes();
    }

    /** A large value that holds others up may use the destination's slack. */
    private long allowedBacklogBytes() {
        boolean urgent = isAwaited || encoder.waitingBytes() >= WALK_BACKLOG_BYTES;
        return urgent && encoder.isBehind() ? destination.slackBytes() / 2 : WALK_BACKLOG_BYTES;
    }
}
