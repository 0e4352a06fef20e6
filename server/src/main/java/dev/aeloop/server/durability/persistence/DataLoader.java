package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.files.FileErrors;
import dev.aeloop.server.base.stats.Fields;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.Mode;
import dev.aeloop.server.dispatch.command.Caller;
import dev.aeloop.server.dispatch.command.ReplayedNames;
import dev.aeloop.server.dispatch.core.Core;
import dev.aeloop.server.durability.aof.AppendOnlyFile;
import dev.aeloop.server.durability.aof.LogLoader;
import dev.aeloop.server.durability.disk.Damage;
import dev.aeloop.server.durability.disk.Storage;
import dev.aeloop.server.durability.snapshot.Loading;
import dev.aeloop.server.durability.snapshot.MemorySnapshot;
import dev.aeloop.server.durability.snapshot.SnapshotLoader;
import dev.aeloop.server.features.scripting.Libraries;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.Formats;
import dev.aeloop.server.storage.rdb.RdbException;
import dev.aeloop.server.storage.rdb.RdbInput;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Reads RDB files and the AOF into the keyspace. The caller has to end the {@link Loading}. */
final class DataLoader {
    private final Core core;
    private final Storage storage;
    private final Formats formats;
    private final Libraries libraries;
    private final Loading loading;
    private Map<String, String> notes = Map.of();
    private long loadedCount;
    private long expiredCount;

    DataLoader(Core core, Storage storage, Formats formats, Libraries libraries, Loading loading) {
        this.core = core;
        this.storage = storage;
        this.formats = formats;
        this.libraries = libraries;
        this.loading = loading;
    }

    /** Loads the AOF at start-up, and tells whether there was one. */
    boolean loadAof(AppendOnlyFile target) throws IOException {
        core.journal().setReplaying(true);
        try {
            return newAofLoader().loadInto(target);
        } finally {
            core.journal().setReplaying(false);
        }
    }

    /** Puts what the AOF holds in place of the data, and changes no file. */
    void reloadAof() throws IOException {
        LogLoader loader = newAofLoader();
        List<Path> files = loader.files();
        core.keyspace().databases().forEach(Database::flush);
        libraries.add(List.of(), Libraries.Policy.FLUSH, /* timed= */ false);
        core.journal().setMuted(true);
        core.journal().setReplaying(true);
        try {
            loader.load(files);
        } finally {
            core.journal().setReplaying(false);
            core.journal().setMuted(false);
        }
    }

    void load(MemorySnapshot snapshot) throws IOException {
        loading.begin(snapshot.size());
        read(snapshot.open(), snapshot.size(), core.keyspace(), Libraries.Policy.FLUSH);
    }

    /**
     * Adds an RDB file's keys and libraries to the data.
     *
     * @param policy what becomes of present libraries; with REPLACE, present keys give way too
     */
    void loadRdb(Path file, Libraries.Policy policy) throws IOException {
        loading.begin(Files.size(file));
        read(file, core.keyspace(), policy);
    }

    /** Puts what an RDB file holds in place of the data, which stays if that fails. */
    void reloadRdb(Path file, boolean keepsExpiredKeys) throws IOException {
        loading.begin(Files.size(file));
        try (Keyspace loaded = core.keyspace().emptyTwin()) {
            loaded.expiry().pause(keepsExpiredKeys);
            read(file, loaded, Libraries.Policy.FLUSH);
            core.keyspace().adopt(loaded);
        }
    }

    /** Returns what the last RDB file said of itself. */
    Map<String, String> notes() {
        return notes;
    }

    void noteExpired(long count) {
        expiredCount += count;
        loadedCount -= count;
    }

    void describe(Fields out) {
        out.add("rdb_last_load_keys_expired", expiredCount)
                .add("rdb_last_load_keys_loaded", loadedCount);
    }

    private LogLoader newAofLoader() {
        return new LogLoader(core.config(), storage, loading, new AofTarget(), core.log());
    }

    private final class AofTarget implements LogLoader.Target {
        private ReplayedNames.Author author = ReplayedNames.Author.AELOOP;

        @Override
        public long loadSnapshot(Path file) throws IOException {
            long end = read(file, core.keyspace(), Libraries.Policy.FLUSH);
            author = ReplayedNames.Author.ofSnapshot(notes);
            return end;
        }

        @Override
        public Caller newCaller() {
            Client client = core.clients().unlisted();
            client.set(Mode.REPLAYING);
            return new Caller(core.commands(), core.dispatcher(), client);
        }

        @Override
        public ReplayedNames newNames() {
            return new ReplayedNames(core.commands(), author);
        }
    }

    /** Loads the snapshot at the start of a file, and returns the offset of its end. */
    private long read(Path file, Keyspace target, Libraries.Policy policy) throws IOException {
        try (InputStream bytes = Files.newInputStream(file)) {
            return read(bytes, Files.size(file), target, policy);
        } catch (RdbException e) {
            throw new Damage(file, e.offset(), String.valueOf(e.getMessage()));
        } catch (IOException e) {
            throw FileErrors.naming(file, e);
        }
    }

    private long read(InputStream bytes, long size, Keyspace target, Libraries.Policy policy)
            throws IOException {
        var input = new RdbInput(loading.watch(bytes), size);
        var loader = new SnapshotLoader(target, input);
        loader.beforeEachKey(loading::pauseForKey);
        loader.setReplacesKeys(policy == Libraries.Policy.REPLACE);
        loader.load(formats, core.config().get(Settings.RDBCHECKSUM));
        loader.installLibraries(libraries, policy);
        notes = loader.notes();
        loadedCount = loader.loadedCount();
        expiredCount = loader.expiredCount();
        return input.offset();
    }
}
