package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.stats.Fields;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.propagation.Audience;
import dev.aeloop.server.dispatch.propagation.Journal;
import dev.aeloop.server.durability.aof.Rewrite.Phase;
import dev.aeloop.server.durability.disk.Attempts;
import dev.aeloop.server.durability.disk.Storage;
import dev.aeloop.server.durability.snapshot.Destination;
import dev.aeloop.server.durability.snapshot.Notation;
import dev.aeloop.server.durability.snapshot.Snapshots;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The log's life: opening it, turning it on and off, and rewriting it. */
public final class AppendOnlyFile {
    private final Config config;
    private final Journal journal;
    private final Snapshots snapshots;
    private final LogWriter writer;
    private final Storage storage;
    private final Clock clock;
    private final Log log;
    private final Attempts attempts;

    /** Is null while the log is off, and until the first rewrite after it is turned on. */
    private @Nullable Increment current;

    private @Nullable Rewrite rewrite;

    /** The last step of a rewrite: deleting the parts that it has replaced. */
    private CompletableFuture<Void> tidying = CompletableFuture.completedFuture(null);

    private boolean on;
    private boolean scheduled;

    /** The size of the parts before {@link #current}. */
    private long earlierBytes;

    /** The size of the whole after the last rewrite or load, which growth is measured from. */
    private long startBytes;

    private long baseBytes;
    private long writesAtSwitch;

    public AppendOnlyFile(
            Config config,
            Journal journal,
            Snapshots snapshots,
            LogWriter writer,
            Storage storage,
            Clock clock,
            Log log) {
        this.config = config;
        this.journal = journal;
        this.snapshots = snapshots;
        this.writer = writer;
        this.storage = storage;
        this.clock = clock;
        this.log = log;
        attempts = new Attempts(clock);
    }

    /** Goes on with a log that has been loaded. */
    void resume(Path lastIncrement, long totalBytes) throws IOException {
        long size = Files.size(lastIncrement);
        var increment = new Increment(storage.disk, lastIncrement, size, this::timestamp);
        on = true;
        current = increment;
        earlierBytes = totalBytes - size;
        startBytes = totalBytes;
        journal.attach(increment, Audience.LOG);
        writer.bind(increment, null);
    }

    /** Makes a new log of the present data, and holds the loop until it is on the disk. */
    public void create() throws IOException {
        on = true;
        rewriteNow();
        attempts.resetCount();
    }

    /** Follows {@code appendonly}. A log that is turned on counts from its first rewrite. */
    public void follow() {
        boolean wanted = config.get(Settings.APPENDONLY);
        if (wanted == on) {
            return;
        }
        if (wanted) {
            try {
                Layout.of(storage, config).claim();
            } catch (IOException e) {
                throw new ConfigException("Unable to turn on AOF: " + Storage.explain(e), e);
            }
        }
        cancelRewrite();
        on = wanted;
        scheduled = wanted;
        writer.flushAndSync();
        writer.closeHeld();
        replaceCurrent(null);
    }

    /** Ends the log, since the data is about to be replaced, and asks for a new one. */
    public void restart() {
        if (on) {
            cancelRewrite();
            scheduled = true;
            replaceCurrent(null);
        }
    }

    /** Tells whether the log holds all of the data. */
    public boolean isEstablished() {
        return current != null;
    }

    public boolean isOn() {
        return on;
    }

    public boolean holdsEveryWrite() {
        return current != null && writer.failure() == null;
    }

    public boolean isRewriting() {
        return rewrite != null || !tidying.isDone();
    }

    public boolean hasRewriteFailed() {
        return attempts.failuresInARow() > 0;
    }

    /** Asks for a rewrite as soon as one can begin. */
    public void scheduleRewrite() {
        scheduled = true;
    }

    /** Tells whether a rewrite was asked for, or is needed, or would be worth its while. */
    public boolean wantsRewrite() {
        if (rewrite != null || !(on || scheduled)) {
            return false;
        }
        return scheduled || ((needsRewrite() || hasGrown()) && attempts.mayRetry());
    }

    private boolean needsRewrite() {
        return on && (current == null || (writer.failure() != null && writer.isBroken()));
    }

    private boolean hasGrown() {
        int percentage = config.get(Settings.AUTO_AOF_REWRITE_PERCENTAGE);
        long size = sizeBytes();
        return percentage > 0
                && size > config.get(Settings.AUTO_AOF_REWRITE_MIN_SIZE)
                && size * 100.0 / Math.max(startBytes, 1) >= 100.0 + percentage;
    }

    /** Is for the times that {@link Snapshots#begin} is. A failure has been logged. */
    public void beginRewrite() throws IOException {
        beginRewrite(snapshots::begin);
    }

    private Rewrite beginRewrite(BiConsumer<Destination, Notation> snapshot) throws IOException {
        scheduled = false;
        attempts.begin();
        try {
            boolean hasRdbBase = config.get(Settings.AOF_USE_RDB_PREAMBLE);
            var begun = new Rewrite(Layout.of(storage, config), on, hasRdbBase, this::timestamp);
            rewrite = begun;
            begun.base.start();
            if (begun.increment != null) {
                journal.attach(begun.increment, Audience.LOG);
            }
            snapshot.accept(
                    begun.base,
                    hasRdbBase
                            ? snapshots.rdb(Map.of("aof-base", "1"))
                            : new CommandNotation(timestamp()));
            log.notice("Background append only file rewriting started");
            return begun;
        } catch (IOException e) {
            throw failRewrite(e);
        } catch (OutOfMemoryError e) {
            throw failRewrite(Storage.lackOfMemory(e));
        }
    }

    /** Moves a rewrite on, as far as it can go without waiting. */
    public void poll() {
        Rewrite running = rewrite;
        if (running == null) {
            return;
        }
        try {
            if (running.phase() == Phase.WRITING && running.increment != null) {
                running.increment.write();
            }
            if (running.phase() == Phase.WRITING ? running.base.isDone() : running.isSettled()) {
                endPhase(running);
            }
        } catch (IOException e) {
            failRewrite(e);
        }
    }

    public void beat() {
        writer.beat(rewrite != null && rewrite.phase() == Phase.WRITING ? rewrite.increment : null);
    }

    /** Holds the loop until every write is on the disk, by a rewrite if nothing else will do. */
    public void secure() throws IOException {
        if (!on) {
            return;
        }
        writer.flushAndSync();
        if (!holdsEveryWrite()) {
            rewriteNow();
            writer.flushAndSync();
        }
        IOException failure = writer.failure();
        if (failure != null) {
            throw failure;
        }
    }

    /** Writes every change to the files, and keeps them still until the next {@link #poll}. */
    public void settle() {
        writer.flushAndSync();
        if (rewrite != null && rewrite.phase() == Phase.SWITCHING) {
            cancelRewrite();
        }
        tidying.join();
    }

    public void describe(Fields out) {
        boolean pending = scheduled || (rewrite == null && needsRewrite());
        out.add("aof_enabled", on ? 1 : 0)
                .add("aof_rewrite_in_progress", isRewriting() ? 1 : 0)
                .add("aof_rewrite_scheduled", pending ? 1 : 0)
                .add("aof_last_rewrite_time_sec", attempts.lastSeconds())
                .add("aof_current_rewrite_time_sec", attempts.currentSeconds())
                .add("aof_last_bgrewrite_status", attempts.status())
                .add("aof_rewrites", attempts.count())
                .add("aof_rewrites_consecutive_failures", attempts.failuresInARow())
                .add("aof_last_write_status", writer.failure() == null ? "ok" : "err");
        if (on) {
            out.add("aof_current_size", sizeBytes())
                    .add("aof_base_size", startBytes)
                    .add("aof_pending_rewrite", pending ? 1 : 0)
                    .add("aof_buffer_length", current == null ? 0 : current.bufferedBytes())
                    .add("aof_pending_bio_fsync", writer.isSyncing() ? 1 : 0)
                    // A write never waits for a sync to end.
                    .add("aof_delayed_fsync", 0);
        }
    }

    public void resetStatistics() {
        attempts.resetCount();
    }

    public void close() {
        cancelRewrite();
        writer.close();
        if (current != null) {
            current.close();
        }
    }

    private long sizeBytes() {
        return earlierBytes + (current == null ? 0 : current.size());
    }

    /** Holds the loop until a new AOF is on the disk. A failure has been logged. */
    private void rewriteNow() throws IOException {
        // One that is under way may have missed the same change as the AOF.
        cancelRewrite();
        Rewrite running = beginRewrite(snapshots::writeNow);
        try {
            while (rewrite != null) {
                endPhase(running);
            }
        } catch (IOException e) {
            throw failRewrite(e);
        }
        tidying.join();
    }

    private long timestamp() {
        return config.get(Settings.AOF_TIMESTAMP_ENABLED)
                ? clock.millis() / 1000
                : Increment.NO_TIMESTAMP;
    }

    /** Waits for the end of a rewrite's present phase, and begins the next. */
    private void endPhase(Rewrite running) throws IOException {
        switch (running.phase()) {
            case WRITING -> {
                baseBytes = running.base.await();
                running.beginNaming(writer.worker());
            }
            case NAMING -> beginSwitch(running);
            case SWITCHING -> endSwitch(running);
        }
    }

    private void beginSwitch(Rewrite running) throws IOException {
        running.awaitWorker();
        if (running.increment != null) {
            running.increment.write();
            writer.bind(running.increment, current);
        }
        writesAtSwitch = journal.writeCount();
        running.beginSwitch(writer.worker());
    }

    private void endSwitch(Rewrite running) throws IOException {
        running.awaitWorker();
        rewrite = null;
        earlierBytes = baseBytes;
        replaceCurrent(running.increment);
        tidying = CompletableFuture.runAsync(() -> running.dropHistory(log), writer.worker());
        var unused = tidying.thenRun(storage::wake);
        if (running.increment != null) {
            writer.noteSynced(writesAtSwitch);
        }
        startBytes = sizeBytes();
        attempts.end(true);
        log.notice("Background AOF rewrite finished successfully");
    }

    private void replaceCurrent(@Nullable Increment next) {
        Increment old = current;
        current = next;
        writer.bind(next, null);
        if (old != null) {
            journal.detach(old);
            // Closing a file that was deleted frees its blocks, which can take long.
            writer.worker().execute(old::close);
        }
    }

    private IOException failRewrite(IOException cause) {
        log.warning("Cannot rewrite the append-only file: " + Storage.explain(cause));
        attempts.end(false);
        Rewrite failed = rewrite;
        if (failed != null) {
            if (failed.mayHaveSwitched() && current != null) {
                current.breakWith(cause);
            }
            drop(failed);
        }
        return cause;
    }

    /** Gives a rewrite up; or finishes it, if its manifest may be on the disk already. */
    private void cancelRewrite() {
        Rewrite running = rewrite;
        if (running == null) {
            return;
        }
        try {
            if (running.phase() == Phase.SWITCHING) {
                endSwitch(running);
                return;
            }
            if (running.phase() == Phase.NAMING) {
                running.awaitWorker();
            }
            attempts.cancel();
            drop(running);
            log.notice("Background AOF rewrite cancelled");
        } catch (IOException e) {
            failRewrite(e);
        }
    }

    private void drop(Rewrite unfinished) {
        rewrite = null;
        if (unfinished.increment != null) {
            journal.detach(unfinished.increment);
        }
        writer.bind(current, null);
        unfinished.discard();
    }
}
