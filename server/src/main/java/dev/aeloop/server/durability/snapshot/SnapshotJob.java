package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.storage.keyspace.Snapshot;
import org.jspecify.annotations.Nullable;

/** One running snapshot. It walks the keyspace in steps, at the pace that its sink allows. */
final class SnapshotJob {
    /** The walk pauses while the sink has this many bytes pending. */
    private static final long WALK_PAUSE_BYTES = 2 << 20;

    final Snapshot snapshot;
    final SnapshotEncoder encoder;
    final long keyCount;
    final SnapshotSink sink;

    /** Whether a client's write is postponed until this snapshot advances. */
    boolean isAwaited;

    /** The {@code rdb-key-save-delay}, or null if it does not apply. */
    private final @Nullable KeySaveLoadDelay delay;

    /** How many keys' delays have passed. */
    private long delayedCount;

    private long pauseStartNanos = System.nanoTime();
    private boolean ended;

    SnapshotJob(
            Snapshot snapshot,
            SnapshotEncoder encoder,
            SnapshotSink sink,
            long keyCount,
            @Nullable KeySaveLoadDelay delay) {
        this.delay = delay;
        this.snapshot = snapshot;
        this.encoder = encoder;
        this.sink = sink;
        this.keyCount = keyCount;
    }

    /** Does some tens of microseconds of work. Returns false if it has ended or must wait. */
    boolean tryStep() {
        if (isAborted()) {
            // The walk must still mark every entry as saved, or the next snapshot would be wrong.
            encoder.stop();
        } else if (sink.pendingBytes() >= allowedPendingBytes()) {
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
        return encoder.isStopped() || sink.isAborted();
    }

    boolean isBackedUp() {
        return !ended
                && !isAborted()
                && sink.pendingBytes() + encoder.waitingBytes() >= sink.maxPendingBytes();
    }

    /** A large value that holds up writers or other entries may fill half of the sink's limit. */
    private long allowedPendingBytes() {
        boolean urgent = isAwaited || encoder.waitingBytes() >= WALK_PAUSE_BYTES;
        return urgent && encoder.isBehind() ? sink.maxPendingBytes() / 2 : WALK_PAUSE_BYTES;
    }
}
