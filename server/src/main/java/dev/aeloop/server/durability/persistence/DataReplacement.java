package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.durability.snapshot.LoadingState;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.slab.Budget;

/**
 * New data that is being loaded, to replace the server's. The old data stays for as long as both
 * fit. Once it has been dropped, the server counts as loading, and so saves nothing.
 */
public final class DataReplacement implements AutoCloseable {
    private final DataReloader reloader;
    private final Config config;
    private final LoadingState loading;
    private final Keyspace live;
    private final Keyspace loaded;
    private final Budget budget;
    private final Runnable afterLoss;
    private final boolean keepsOldData;
    private boolean hasOldData;
    private boolean dropped;
    private boolean beganLoading;
    private boolean committed;
    private long readBytes;

    /**
     * Prepares an empty keyspace to load into.
     *
     * @param keepsOldData whether to fail for lack of memory, rather than drop the old data
     * @param afterLoss runs on closing, if the old data was dropped and nothing has replaced it
     */
    DataReplacement(
            DataReloader reloader,
            Config config,
            LoadingState loading,
            Keyspace live,
            boolean keepsOldData,
            Runnable afterLoss) {
        this.reloader = reloader;
        this.config = config;
        this.loading = loading;
        this.live = live;
        this.afterLoss = afterLoss;
        hasOldData = live.databases().stream().anyMatch(db -> db.size() > 0);
        this.keepsOldData = keepsOldData && hasOldData;
        loaded = live.newTemporary();
        budget = live.budget();
        if (!this.keepsOldData) {
            budget.beginEssential();
        }
    }

    /** Returns the keyspace to load into. */
    public Keyspace keyspace() {
        return loaded;
    }

    /** Tells whether the load should go on only after {@link #dropOldData}. */
    public boolean needsOldDataRoom() {
        if (!hasOldData || keepsOldData) {
            return false;
        }
        long maxMemory = config.get(Settings.MAXMEMORY);
        long usedBytes = budget.usedBytes() - live.memory().pendingBytes();
        return (usedBytes > Budget.MIN_BYTES && usedBytes > budget.ceilingBytes())
                || (maxMemory > 0 && live.dataBytes() > maxMemory);
    }

    /**
     * Empties the server, and leaves its files as they are.
     *
     * @param totalBytes the size of the whole input, for INFO
     */
    public void dropOldData(long totalBytes) {
        reloader.cancelSnapshots();
        beganLoading = !loading.isActive();
        if (beganLoading) {
            loading.begin(totalBytes);
            loading.noteRead(readBytes);
        }
        hasOldData = false;
        dropped = true;
        live.databases().forEach(Database::flush);
    }

    /** Frees a little of the dropped data, and tells whether there is more. */
    public boolean freeOldDataStep() {
        return live.reclaimStep();
    }

    public boolean hasDroppedOldData() {
        return dropped;
    }

    /** Counts input that has been read, for INFO. */
    public void noteRead(int bytes) {
        readBytes += bytes;
        if (beganLoading) {
            loading.noteRead(bytes);
        }
    }

    /** Makes the loaded keys the server's. */
    public void commit() {
        live.replaceWith(loaded);
        committed = true;
        if (beganLoading) {
            loading.end();
        }
    }

    /** Frees the loaded keys, unless they have been committed. */
    @Override
    public void close() {
        loaded.close();
        if (!keepsOldData) {
            budget.endEssential();
        }
        if (dropped && !committed) {
            afterLoss.run();
        }
    }
}
