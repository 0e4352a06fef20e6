package dev.aeloop.server.durability.snapshot;

import static java.util.Objects.requireNonNull;

import dev.aeloop.EventLoop;
import dev.aeloop.Timer;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.config.Version;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.features.scripting.FunctionLibraries;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.Snapshot;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs one snapshot at a time in slices of the loop, and has writers wait for it if they must. */
public final class SnapshotRunner {
    private static final long SLICE_NANOS = 500_000;
    private static final long WAIT_NANOS = 200_000;
    private static final long MAX_PAUSE_NANOS = 5_000_000;

    private final EventLoop loop;
    private final Config config;
    private final Keyspace keyspace;
    private final RdbCodecs formats;
    private final FunctionLibraries libraries;
    private final Clock clock;
    private final SnapshotBackpressure gate;
    private final KeyDelay delay;
    private @Nullable SnapshotJob job;
    private @Nullable Timer timer;

    public SnapshotRunner(
            EventLoop loop,
            Config config,
            Keyspace keyspace,
            RdbCodecs formats,
            FunctionLibraries libraries,
            Clock clock,
            SnapshotBackpressure gate) {
        this.loop = loop;
        this.config = config;
        this.keyspace = keyspace;
        this.formats = formats;
        this.libraries = libraries;
        this.clock = clock;
        this.gate = gate;
        delay = new KeyDelay(config, Settings.RDB_KEY_SAVE_DELAY);
    }

    /** Counts the changes to whatever a snapshot holds. */
    public long changeCount() {
        return keyspace.changeCount() + libraries.changeCount();
    }

    /** Tells whether writers should wait for the running snapshot. */
    public boolean isBackedUp() {
        return job != null && job.isBackedUp();
    }

    public boolean isRunning() {
        return job != null && !job.isAborted();
    }

    /** Begins an RDB file with these notes. */
    public void begin(SnapshotSink destination, Map<String, String> notes) {
        begin(destination, rdbFormat(notes));
    }

    /**
     * Begins to write the data as it is now. None may be {@linkplain #isRunning running}, and no
     * unit of the journal may be half done.
     */
    public void begin(SnapshotSink destination, SnapshotFormat notation) {
        if (isRunning()) {
            throw new IllegalStateException("a snapshot is running");
        }
        SnapshotJob lost = job;
        if (lost != null) {
            while (!lost.hasEnded()) {
                stepOrWait(lost);
            }
            retire();
        }
        SnapshotJob begun = newJob(destination, notation, keyspace::beginSnapshot, delay);
        job = begun;
        begun.encoder.afterEachChunk(() -> gate.installIfNeeded(begun));
        gate.installIfNeeded(begun);
        timer = loop.schedule(Duration.ZERO, () -> slice(begun), null);
    }

    /** Holds the loop while it writes all of the data, even if another snapshot is running. */
    public void writeNow(SnapshotSink destination, SnapshotFormat notation) {
        complete(newJob(destination, notation, keyspace::beginBlockingSnapshot, null));
    }

    /** Does as {@link #writeNow}, at the pace of {@code rdb-key-save-delay}. */
    public void writeNowWithDelay(SnapshotSink destination, SnapshotFormat notation) {
        complete(newJob(destination, notation, keyspace::beginBlockingSnapshot, delay));
    }

    private static void complete(SnapshotJob still) {
        while (!still.hasEnded() && !still.isAborted()) {
            stepOrWait(still);
        }
    }

    public void describe(InfoFields out) {
        SnapshotJob running = isRunning() ? job : null;
        out.add("current_save_keys_processed", running == null ? 0 : running.encoder.takenCount())
                .add("current_save_keys_total", running == null ? 0 : running.keyCount);
    }

    /** Returns the notation of an RDB file that says these things of itself, besides the usual. */
    public SnapshotFormat rdbFormat(Map<String, String> notes) {
        return rdbFormat(notes, null);
    }

    /** Takes the reader's layout of listpacks, if that is known. */
    public SnapshotFormat rdbFormat(Map<String, String> notes, @Nullable ListpackLayout layout) {
        Map<String, String> all = new LinkedHashMap<>();
        all.put("redis-ver", Version.REDIS);
        all.put("redis-bits", String.valueOf(Long.SIZE));
        all.put("ctime", String.valueOf(clock.millis() / 1000));
        all.put("used-mem", String.valueOf(keyspace.memoryBytes()));
        all.put("aeloop-ver", Version.AELOOP);
        all.putAll(notes);
        return new RdbSnapshotFormat(
                formats.withLayout(layout), all, config.get(Settings.MAXMEMORY_POLICY).isLfu());
    }

    private SnapshotJob newJob(
            SnapshotSink destination,
            SnapshotFormat notation,
            Function<Snapshot.Sink, Snapshot> beginning,
            @Nullable KeyDelay pace) {
        var encoder = new SnapshotEncoder(notation, config, destination);
        encoder.begin(libraries.sources(), keyspace);
        long keyCount = keyspace.databases().stream().mapToLong(Database::size).sum();
        return new SnapshotJob(beginning.apply(encoder), encoder, destination, keyCount, pace);
    }

    private long slice(SnapshotJob running) {
        long start = loop.nanoTime();
        boolean moved = true;
        while (moved && loop.nanoTime() - start < SLICE_NANOS) {
            moved = running.tryStep();
        }
        if (running.hasEnded()) {
            retire();
        } else {
            gate.releaseReady();
        }
        return moved ? 0 : waitNanos(running);
    }

    private static void stepOrWait(SnapshotJob running) {
        if (!running.tryStep() && !running.hasEnded()) {
            LockSupport.parkNanos(waitNanos(running));
        }
    }

    private static long waitNanos(SnapshotJob running) {
        return Math.max(WAIT_NANOS, Math.min(running.pauseNanos(), MAX_PAUSE_NANOS));
    }

    private void retire() {
        job = null;
        gate.uninstall();
        requireNonNull(timer).cancel();
    }
}
