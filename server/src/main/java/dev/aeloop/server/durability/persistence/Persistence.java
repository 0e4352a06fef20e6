package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.base.config.AllowedClients;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.config.ShutdownOption;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.durability.aof.AofWriter;
import dev.aeloop.server.durability.aof.AppendOnlyFile;
import dev.aeloop.server.durability.disk.DataFiles;
import dev.aeloop.server.durability.disk.Disk;
import dev.aeloop.server.durability.disk.FileLocks;
import dev.aeloop.server.durability.snapshot.KeyDelay;
import dev.aeloop.server.durability.snapshot.LoadingState;
import dev.aeloop.server.durability.snapshot.MemorySnapshot;
import dev.aeloop.server.durability.snapshot.SnapshotBackpressure;
import dev.aeloop.server.durability.snapshot.SnapshotRunner;
import dev.aeloop.server.features.scripting.FunctionLibraries;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Loads the data at start-up, starts saves and rewrites when they are due, and saves at the end.
 */
public final class Persistence implements Closeable {
    private final CoreServices core;
    private final DataFiles storage;
    private final SnapshotRunner snapshots;
    private final LoadingState loading;
    private final KeyDelay loadDelay;
    private final DataLoader loader;
    private final RdbSaver saver;
    private final AofWriter writer;
    private final AppendOnlyFile aof;
    private final DiskErrorCheck diskErrorCheck;
    private final FlushAllSaver flushSaver;
    private final boolean readsSnapshot;
    private @Nullable MemorySnapshot memorySnapshot;
    private Map<String, String> loadedAuxFields = Map.of();
    private Path dir;
    private boolean loaded;

    public Persistence(
            CoreServices core,
            Disk disk,
            RdbCodecs formats,
            FunctionLibraries libraries,
            boolean embedded) {
        this.core = core;
        Config config = core.config();
        Clock clock = core.clock();
        Log log = core.log();
        if (embedded && !config.wasGiven(Settings.SAVE)) {
            config.put(Settings.SAVE, List.of());
        }
        // A guest must not pick up a stray file in its host's working directory.
        readsSnapshot =
                !embedded
                        || config.wasGiven(Settings.DIR)
                        || config.wasGiven(Settings.DBFILENAME)
                        || !config.get(Settings.SAVE).isEmpty();
        storage = new DataFiles(disk, core.loop(), log);
        var gate = new SnapshotBackpressure(core.dispatcher(), core.transactions(), core.clients());
        snapshots =
                new SnapshotRunner(
                        core.loop(), config, core.keyspace(), formats, libraries, clock, gate);
        loadDelay = new KeyDelay(config, Settings.KEY_LOAD_DELAY);
        loading =
                new LoadingState(
                        core.loop(), core.dispatcher(), core.transactions(), clock, log, loadDelay);
        loader = new DataLoader(core, storage, formats, libraries, loading);
        saver = new RdbSaver(config, snapshots, storage, clock, log);
        writer = new AofWriter(config, core.propagator(), core.clients(), clock, log, storage);
        aof = new AppendOnlyFile(config, core.propagator(), snapshots, writer, storage, clock, log);
        diskErrorCheck = new DiskErrorCheck(core.dispatcher(), core.transactions());
        flushSaver = new FlushAllSaver(core.dispatcher(), saver, aof, this::isDataConsistent);
        core.commands().add(new SaveCommands(saver, aof, snapshots));
        if (config.get(Settings.ENABLE_DEBUG_COMMAND) != AllowedClients.NO) {
            core.debug().add(new ReloadSubcommands(core, loader, loading, saver, aof));
            core.debug().add(new AofFlushSleepSubcommand(writer));
        }
        core.info().add(Info.Section.PERSISTENCE, this::describe);
        core.info().onReset(this::resetStatistics);
        core.cron().everyCycle("the append-only file", aof::cron);
        config.onChange(Settings.APPENDONLY, this::applySettings);
        config.onChange(Settings.SAVE, this::applySettings);
        config.onChange(Settings.DIR, this::refuseToMoveAof);
        config.afterChange(Settings.DIR, () -> dir = config.get(Settings.DIR));
        dir = config.get(Settings.DIR);
        config.onChange(Settings.STOP_WRITES_ON_BGSAVE_ERROR, this::applySettings);
    }

    /** Reads the log or else the snapshot, and answers LOADING meanwhile. */
    public void load() throws IOException {
        if (saver.hasSavePoints()) {
            lockRdbFile();
        }
        boolean logging = core.config().get(Settings.APPENDONLY);
        long startNanos = core.loop().nanoTime();
        boolean found;
        try {
            found =
                    (logging && loader.loadAof(aof))
                            || loadMemorySnapshot()
                            || (readsSnapshot && loadSnapshot());
        } catch (OutOfMemoryError e) {
            throw new IOException("the data does not fit in memory: " + e.getMessage(), e);
        } catch (FileSystemException e) {
            throw new IOException("Fatal error loading the DB: " + DataFiles.explain(e), e);
        } finally {
            loading.end();
            memorySnapshot = null;
        }
        if (found) {
            double seconds = (core.loop().nanoTime() - startNanos) / 1e9;
            core.log().notice("DB loaded from disk: " + InfoFields.fixed(seconds, 3) + " seconds");
            core.info().reset();
        }
        if (logging && !aof.isOn()) {
            createAof();
        }
        saver.noteUpToDate();
        loaded = true;
        applySettings();
    }

    /** Returns what the RDB file said of itself, if that is where the data came from. */
    public Map<String, String> loadedAuxFields() {
        return loadedAuxFields;
    }

    /** Counts keys of the loaded file that had expired, and that replication has removed since. */
    public void noteExpiredAtLoad(long count) {
        loader.noteExpired(count);
    }

    /** Adds notes to each RDB file, which are asked for at its point in time. */
    public void supplyAuxFields(Supplier<Map<String, String>> notes) {
        saver.supplyAuxFields(notes);
    }

    public boolean isLoading() {
        return loading.isActive();
    }

    /** Has {@link #load} read an earlier server's data in place of the snapshot's file. */
    public void loadFromMemory(MemorySnapshot snapshot) {
        memorySnapshot = snapshot;
    }

    /** Copies all of the data to the heap, for a later server to {@link #loadFromMemory}. */
    public MemorySnapshot saveToMemory() {
        var snapshot = new MemorySnapshot();
        snapshots.writeNow(snapshot, snapshots.rdbFormat(Map.of()));
        return snapshot;
    }

    /** Returns the error that has to replace the reply to a write, if the log failed to take it. */
    public @Nullable String refusalOf(long writeCount) {
        IOException failure = writer.failureOf(writeCount);
        return failure == null ? null : DiskErrorCheck.aofError(failure);
    }

    /** Has loading give up. Any thread may ask. */
    public void stopLoading() {
        loading.stop();
    }

    /** Has to run after the tick's last command, and before its replies leave. */
    public void beforeSleep() {
        writer.beforeSleep();
        if (isDataConsistent()) {
            saver.poll();
            aof.poll();
            flushSaver.saveIfFlushed();
            beginDueWork();
        }
        updateDiskErrorCheck();
    }

    public SnapshotRunner snapshots() {
        return snapshots;
    }

    /** Returns {@code key-load-delay}, which a replica's load obeys too. */
    public KeyDelay loadDelay() {
        return loadDelay;
    }

    public DataFiles storage() {
        return storage;
    }

    /** Tells whether another snapshot could begin now, between commands. */
    public boolean maySnapshot() {
        return isDataConsistent() && !snapshots.isRunning();
    }

    public boolean isAofEnabled() {
        return aof.isOn();
    }

    /** Returns the journal's count of writes as far as the log has synced them; -1 for no log. */
    public long fsyncedWriteCount() {
        return aof.isEstablished() ? writer.fsyncedWriteCount() : -1;
    }

    /** Tells whether writes that no gate can refuse or postpone should go on. */
    public boolean canAcceptWrites() {
        return !snapshots.isBackedUp()
                && !loading.isActive()
                && (writer.failure() == null
                        || core.config().get(Settings.REPLICA_IGNORE_DISK_WRITE_ERRORS));
    }

    /** Returns the RDB file, or null for an embedded server that was given no files. */
    public @Nullable Path rdbFile() {
        return readsSnapshot || saver.hasSavePoints() ? saver.file() : null;
    }

    /** Ends a background save, so that it cannot put older data over a newer file. */
    public void cancelSave() {
        saver.cancel();
    }

    /** Says that the RDB file holds the present data. */
    public void noteSaved() {
        saver.noteUpToDate();
        saver.clearFailures();
    }

    /** Holds the loop until the AOF, if it is on, has all of the data. */
    public void completeAof() throws IOException {
        aof.makeDurable();
    }

    /** Tells whether the AOF lacks writes until a rewrite ends, which runs or is about to. */
    public boolean isWritingInitialAof() {
        return aof.isOn() && !aof.holdsEveryWrite() && (aof.isRewriting() || aof.wantsRewrite());
    }

    public boolean aofRewriteFailed() {
        return aof.hasRewriteFailed();
    }

    /** Says that all of the data is about to be replaced, with nothing in the journal. */
    public void prepareToReplaceData() {
        saver.cancel();
        aof.restart();
    }

    /** Says that FLUSHALL has run, after which a restart should not bring the keys back. */
    public void noteFlushAll() {
        if (loaded && !loading.isActive()) {
            flushSaver.noteFlushAll();
        }
    }

    /** Leaves the data on the disk as far as the settings ask, for a server that is to stop. */
    public void saveForShutdown(Collection<ShutdownOption> options) throws IOException {
        if (!loaded || loading.isActive()) {
            return;
        }
        boolean noSave = options.contains(ShutdownOption.NOSAVE);
        boolean wantsSnapshot =
                options.contains(ShutdownOption.SAVE) || (saver.hasSavePoints() && !noSave);
        if (core.dispatcher().isBusy() || core.propagator().isAbandoned()) {
            writer.flushAndSync();
            if (!noSave && (aof.isOn() ? !aof.holdsEveryWrite() : wantsSnapshot)) {
                throw new IOException("a script was cut short, and the data holds half its work");
            }
            return;
        }
        if (noSave
                && options.contains(ShutdownOption.FORCE)
                && aof.isOn()
                && !aof.isEstablished()) {
            throw new IOException("the AOF's first rewrite has not ended");
        }
        IOException failure = null;
        try {
            aof.makeDurable();
        } catch (IOException e) {
            failure = noSave ? null : e;
        }
        if (wantsSnapshot) {
            saver.save();
        }
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public void close() throws IOException {
        saver.cancel();
        aof.close();
        storage.locks.close();
    }

    /** A snapshot must not begin while the data holds half of something. */
    private boolean isDataConsistent() {
        return loaded
                && !loading.isActive()
                && !core.dispatcher().isBusy()
                && !core.propagator().isAbandoned();
    }

    /** As in Redis, a folder that cannot be written shows only when it is time to save. */
    private void lockRdbFile() throws IOException {
        try {
            storage.locks.acquire(saver.file());
        } catch (FileLocks.AlreadyLockedException e) {
            throw e;
        } catch (IOException e) {
            core.log().warning("Snapshots will fail: " + DataFiles.explain(e));
        }
    }

    private void createAof() throws IOException {
        try {
            aof.create();
        } catch (IOException e) {
            throw new IOException("cannot create the AOF: " + DataFiles.explain(e), e);
        }
    }

    private boolean loadMemorySnapshot() throws IOException {
        if (memorySnapshot == null) {
            return false;
        }
        loader.load(memorySnapshot);
        return true;
    }

    private boolean loadSnapshot() throws IOException {
        // A file that cannot be looked at is an error, and not one that is absent.
        if (Files.notExists(saver.file())) {
            return false;
        }
        loader.loadRdb(saver.file(), FunctionLibraries.Policy.FLUSH);
        loadedAuxFields = loader.auxFields();
        return true;
    }

    private void applySettings() {
        if (loaded) {
            boolean wasOn = aof.isOn();
            aof.applySetting();
            if (aof.isOn() && !wasOn) {
                core.log()
                        .notice(
                                "AOF background was scheduled; the AOF counts from the end of that rewrite");
            }
            updateDiskErrorCheck();
        }
    }

    private void updateDiskErrorCheck() {
        diskErrorCheck.update(
                writer.failure(),
                saver.hasFailed()
                        && saver.hasSavePoints()
                        && core.config().get(Settings.STOP_WRITES_ON_BGSAVE_ERROR));
    }

    private void beginDueWork() {
        if (snapshots.isRunning() || saver.isSaving() || aof.isRewriting()) {
            return;
        }
        try {
            if (aof.wantsRewrite()) {
                aof.beginRewrite();
            } else if (saver.wantsSave()) {
                saver.beginSave();
            }
        } catch (IOException ignored) {
            // It has been logged, and is tried again after a pause.
        }
    }

    private void describe(InfoFields out) {
        loading.describe(out);
        snapshots.describe(out);
        saver.describe(out, snapshots.isRunning() && !aof.isRewriting());
        loader.describe(out);
        aof.describe(out);
    }

    private void resetStatistics() {
        saver.resetStatistics();
        aof.resetStatistics();
    }

    /** The log's parts would be left in two folders, and a start would find only some. */
    private void refuseToMoveAof() {
        Config config = core.config();
        if (!config.get(Settings.DIR).equals(dir)
                && (aof.isOn() || config.get(Settings.APPENDONLY))) {
            throw new ConfigException("dir cannot change while appendonly is on");
        }
    }
}
