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

/**
 * Runs one background snapshot at a time, in short slices on the loop. It can also write a snapshot
 * at once, blocking the loop.
 */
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
    private final SnapshotBackpressure backpressure;
    private final KeySaveLoadDelay delay;
    private @Nullable SnapshotJob job;
    private @Nullable Timer timer;

    public SnapshotRunner(
            EventLoop loop,
            Config config,
            Keyspace keyspace,
            RdbCodecs formats,
            FunctionLibraries libraries,
            Clock clock,
            SnapshotBackpressure backpressure) {
        this.loop = loop;
        this.config = config;
        this.keyspace = keyspace;
        this.formats = formats;
        this.libraries = libraries;
        this.clock = clock;
        this.backpressure = backpressure;
        delay = new KeySaveLoadDelay(config, Settings.RDB_KEY_SAVE_DELAY);
    }

    /** Counts the changes to all that a snapshot holds: keys and function libraries. */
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

    /** Begins a background snapshot in the RDB format, with these extra aux fields. */
    public void begin(SnapshotSink sink, Map<String, String> auxFields) {
        begin(sink, rdbFormat(auxFields));
    }

    /**
     * Begins a background snapshot of the data as it is now. Call only when none is {@linkplain
     * #isRunning running}, and no transaction or script is half propagated.
     */
    public void begin(SnapshotSink sink, SnapshotFormat format) {
        if (isRunning()) {
            throw new IllegalStateException("a snapshot is running");
        }
        SnapshotJob aborted = job;
        if (aborted != null) {
            while (!aborted.hasEnded()) {
                stepOrWait(aborted);
            }
            retire();
        }
        SnapshotJob begun = newJob(sink, format, keyspace::beginSnapshot, delay);
        job = begun;
        begun.encoder.afterEachChunk(() -> backpressure.installIfNeeded(begun));
        backpressure.installIfNeeded(begun);
        timer = loop.schedule(Duration.ZERO, () -> slice(begun), null);
    }

    /**
     * Blocks the loop while it writes all of the data, even if a background snapshot is running.
     */
    public void writeNow(SnapshotSink sink, SnapshotFormat format) {
        complete(newJob(sink, format, keyspace::beginBlockingSnapshot, null));
    }

    /** Does as {@link #writeNow}, at the pace of {@code rdb-key-save-delay}. */
    public void writeNowWithDelay(SnapshotSink sink, SnapshotFormat format) {
        complete(newJob(sink, format, keyspace::beginBlockingSnapshot, delay));
    }

    private static void complete(SnapshotJob blocking) {
        while (!blocking.hasEnded() && !blocking.isAborted()) {
            stepOrWait(blocking);
        }
    }

    public void describe(InfoFields out) {
        SnapshotJob running = isRunning() ? job : null;
        out.add("current_save_keys_processed", running == null ? 0 : running.encoder.takenCount())
                .add("current_save_keys_total", running == null ? 0 : running.keyCount);
    }

    /** Returns the RDB format, with these aux fields besides the standard ones. */
    public SnapshotFormat rdbFormat(Map<String, String> auxFields) {
        return rdbFormat(auxFields, null);
    }

    /**
     * Returns the RDB format in the listpack layout that the reader needs, or in the configured one
     * if {@code layout} is null.
     */
    public SnapshotFormat rdbFormat(
            Map<String, String> auxFields, @Nullable ListpackLayout layout) {
        Map<String, String> all = new LinkedHashMap<>();
        all.put("redis-ver", Version.REDIS);
        all.put("redis-bits", String.valueOf(Long.SIZE));
        all.put("ctime", String.valueOf(clock.millis() / 1000));
        all.put("used-mem", String.valueOf(keyspace.memoryBytes()));
        all.put("aeloop-ver", Version.AELOOP);
        all.putAll(auxFields);
        return new RdbSnapshotFormat(
                formats.withLayout(layout), all, config.get(Settings.MAXMEMORY_POLICY).isLfu());
    }

    private SnapshotJob newJob(
            SnapshotSink sink,
            SnapshotFormat format,
            Function<Snapshot.Sink, Snapshot> beginning,
            @Nullable KeySaveLoadDelay pace) {
        var encoder = new SnapshotEncoder(format, config, sink);
        encoder.begin(libraries.sources(), keyspace);
        long keyCount = keyspace.databases().stream().mapToLong(Database::size).sum();
        return new SnapshotJob(beginning.apply(encoder), encoder, sink, keyCount, pace);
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
            backpressure.releaseReady();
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
        backpressure.uninstall();
        requireNonNull(timer).cancel();
    }
}
