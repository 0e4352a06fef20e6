package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.SavePoint;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.stats.Fields;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.durability.disk.Attempts;
import dev.aeloop.server.durability.disk.SnapshotFile;
import dev.aeloop.server.durability.disk.Storage;
import dev.aeloop.server.durability.snapshot.Snapshots;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Saves the data in its RDB file. */
final class Saver {
    private final Config config;
    private final Snapshots snapshots;
    private final Storage storage;
    private final Clock clock;
    private final Log log;
    private final Attempts attempts;
    private @Nullable SnapshotFile background;
    private @Nullable SnapshotFile aborted;
    private Supplier<Map<String, String>> moreNotes = Map::of;
    private boolean scheduled;
    private long changesAtBeginning;
    private long savedChanges;
    private long lastSaveMillis;
    private long lastSaveNanos;
    private long foregroundCount;

    Saver(Config config, Snapshots snapshots, Storage storage, Clock clock, Log log) {
        this.config = config;
        this.snapshots = snapshots;
        this.storage = storage;
        this.clock = clock;
        this.log = log;
        attempts = new Attempts(clock);
        noteSaved(0);
    }

    void annotate(Supplier<Map<String, String>> notes) {
        moreNotes = notes;
    }

    Path file() {
        return config.get(Settings.DIR).resolve(config.get(Settings.DBFILENAME));
    }

    boolean hasSavePoints() {
        return !config.get(Settings.SAVE).isEmpty();
    }

    boolean isSaving() {
        return background != null;
    }

    boolean hasFailed() {
        return attempts.failuresInARow() > 0;
    }

    void clearFailures() {
        attempts.clearFailures();
    }

    long lastSaveSeconds() {
        return lastSaveMillis / 1000;
    }

    /** Asks for a background save as soon as one can begin. */
    void schedule() {
        scheduled = true;
    }

    boolean wantsSave() {
        if (aborted != null && !aborted.isDone()) {
            return false;
        }
        if (background != null || scheduled) {
            return background == null;
        }
        if (hasFailed()) {
            // Writes may be refused until a save works, so the next save point may never come.
            return hasSavePoints() && attempts.mayRetry();
        }
        List<SavePoint> points = config.get(Settings.SAVE);
        for (int i = 0; i < points.size(); i++) {
            if (unsavedChanges() >= points.get(i).changes()
                    && clock.secondsSince(lastSaveNanos) >= points.get(i).seconds()) {
                return true;
            }
        }
        return false;
    }

    /** Holds the loop until the file is on the disk. It replaces a save that is under way. */
    void save() throws IOException {
        cancel();
        foregroundCount++;
        try {
            SnapshotFile draft = newDraft();
            try {
                snapshots.writeNowWithDelay(draft, snapshots.rdb(notes()));
            } catch (OutOfMemoryError e) {
                draft.fail(Storage.lackOfMemory(e));
            }
            draft.await();
        } catch (IOException e) {
            throw logged(e);
        }
        clearFailures();
        noteUpToDate();
        log.notice("DB saved on disk");
    }

    /** Is for the times that {@link Snapshots#begin} is. A failure has been logged. */
    void beginSave() throws IOException {
        cancel();
        scheduled = false;
        attempts.begin();
        try {
            SnapshotFile draft = newDraft();
            background = draft;
            changesAtBeginning = snapshots.changeCount();
            snapshots.begin(draft, notes());
            log.notice("Background saving started");
        } catch (IOException e) {
            attempts.end(false);
            throw logged(e);
        } catch (OutOfMemoryError e) {
            cancel();
            attempts.end(false);
            throw logged(Storage.lackOfMemory(e));
        }
    }

    /** Takes note of a background save that has ended. */
    void poll() {
        SnapshotFile draft = background;
        if (draft == null || !draft.isDone()) {
            return;
        }
        background = null;
        try {
            draft.await();
            attempts.end(true);
            noteSaved(changesAtBeginning);
            log.notice("Background saving terminated with success");
        } catch (IOException e) {
            attempts.end(false);
            logged(e);
        }
    }

    /** Gives up a background save, and does not wait for a disk that may be slow. */
    void abort() {
        SnapshotFile draft = background;
        if (draft != null) {
            background = null;
            aborted = draft;
            attempts.cancel();
            draft.abort();
            log.notice("Background saving cancelled");
        }
    }

    /** Gives up a background save, and waits until it can change no file. */
    void cancel() {
        abort();
        if (aborted != null) {
            aborted.cancel();
            aborted = null;
        }
    }

    /** Says that no change so far needs saving. */
    void noteUpToDate() {
        noteSaved(snapshots.changeCount());
    }

    /** Says that the file holds the data as it was after so many changes. */
    private void noteSaved(long changeCount) {
        savedChanges = changeCount;
        lastSaveNanos = clock.nanos();
        lastSaveMillis = clock.millis();
    }

    /**
     * @param forReplicas whether a snapshot for replicas is running, which Redis counts as a save
     */
    void describe(Fields out, boolean forReplicas) {
        out.add("rdb_changes_since_last_save", unsavedChanges())
                .add("rdb_bgsave_in_progress", background != null || forReplicas ? 1 : 0)
                .add("rdb_last_save_time", lastSaveSeconds())
                .add("rdb_last_bgsave_status", attempts.status())
                .add("rdb_last_bgsave_time_sec", attempts.lastSeconds())
                .add("rdb_current_bgsave_time_sec", attempts.currentSeconds())
                .add("rdb_saves", attempts.count() + foregroundCount);
    }

    void resetStatistics() {
        attempts.resetCount();
        foregroundCount = 0;
    }

    private Map<String, String> notes() {
        Map<String, String> notes = new TreeMap<>(moreNotes.get());
        notes.put("aof-base", "0");
        return notes;
    }

    private long unsavedChanges() {
        return snapshots.changeCount() - savedChanges;
    }

    private SnapshotFile newDraft() throws IOException {
        Path file = file();
        storage.locks.acquire(file);
        return new SnapshotFile(
                        storage.disk,
                        Storage.draftOf(file),
                        () -> storage.commit(file),
                        storage::wake)
                .start();
    }

    private IOException logged(IOException failure) {
        log.warning("Cannot save " + file() + ": " + Storage.explain(failure));
        return failure;
    }
}
