package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.storage.keyspace.Snapshot;
import org.jspecify.annotations.Nullable;

/** One snapshot on its way to a destination. */
final class SnapshotJob {
    /** With this much waiting for the destination, the walk pauses. */
    private static final long WALK_PAUSE_BYTES = 2 << 20;

    final Snapshot snapshot;
    final SnapshotEncoder encoder;
    final long keyCount;
    final SnapshotSink destination;

    /** Whether a writer is waiting. */
    boolean isAwaited;

    /** Is null if the snapshot must not be slowed down. */
    private final @Nullable KeyDelay delay;

    /** The keys whose delay has passed. */
    private long delayedCount;

    private long pauseStartNanos = System.nanoTime();
    private boolean ended;

    SnapshotJob(
            Snapshot snapshot,
            SnapshotEncoder encoder,
            SnapshotSink destination,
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
        if (isAborted()) {
            // The walk goes on, to leave every entry's mark as the next snapshot needs it.
            encoder.stop();
        } else if (destination.pendingBytes() >= allowedPendingBytes()) {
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
                delay == null || isAborted()
                        ? 0
                        : delay.nanosFor(encoder.takenCount() - delayedCount);
        return nanos == 0 ? 0 : nanos - (System.nanoTime() - pauseStartNanos);
    }

    boolean hasEnded() {
        return ended;
    }

    boolean isAborted() {
        return encoder.isStopped() || destination.isAborted();
    }

    boolean isBackedUp() {
        return !ended
                && !isAborted()
                && destination.pendingBytes() + encoder.waitingBytes()
                        >= destination.maxPendingBytes();
    }

    /** A large value that holds others up may use the destination's slack. */
    private long allowedPendingBytes() {
        boolean urgent = isAwaited || encoder.waitingBytes() >= WALK_PAUSE_BYTES;
        return urgent && encoder.isBehind() ? destination.maxPendingBytes() / 2 : WALK_PAUSE_BYTES;
    }
}
