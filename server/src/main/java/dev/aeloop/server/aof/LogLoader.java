package dev.aeloop.server.aof;

import dev.aeloop.server.command.Caller;
import dev.aeloop.server.config.Config;
import dev.aeloop.server.config.Settings;
import dev.aeloop.server.disk.Damage;
import dev.aeloop.server.disk.Disk;
import dev.aeloop.server.disk.Storage;
import dev.aeloop.server.log.Log;
import dev.aeloop.server.snapshot.Loading;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** Reads the log at start-up, and leaves it open for more. */
public final class LogLoader {
    /** Loads the snapshot at the start of a file, and returns the offset of its end. */
    public interface SnapshotReader {
        long load(Path file) throws IOException;
    }

    private static final int BLOCK_BYTES = 64 * 1024;

    private final Config config;
    private final Layout layout;
    private final Loading loading;
    private final SnapshotReader snapshots;
    private final Supplier<Caller> callers;
    private final Log log;

    /** Each caller has to be new, since each file begins in database 0. */
    public LogLoader(
            Config config,
            Storage storage,
            Loading loading,
            SnapshotReader snapshots,
            Supplier<Caller> callers,
            Log log) {
        this.config = config;
        this.loading = loading;
        this.snapshots = snapshots;
        this.callers = callers;
        this.log = log;
        layout = Layout.of(storage, config);
    }

    /** Tells whether there was a log. If the target is still off, it has to create one. */
    public boolean loadInto(AppendOnlyFile target) throws IOException {
        layout.claim();
        if (Files.exists(layout.manifest())) {
            loadParts(Manifest.read(layout.manifest()), target);
            return true;
        }
        if (Files.exists(layout.singleFile())) {
            loading.begin(Files.size(layout.singleFile()));
            load(layout.singleFile(), /* isLast= */ true);
            log.notice(
                    "From now on the log is in " + layout.folder() + ", and the old file unused");
            return true;
        }
        if (layout.hasParts()) {
            throw new IOException(
                    layout.manifest() + " is missing, though the folder holds parts of a log");
        }
        return false;
    }

    /** Returns the files that hold the AOF, in order. */
    public List<Path> files() throws IOException {
        return filesOf(Manifest.read(layout.manifest()));
    }

    private List<Path> filesOf(Manifest manifest) {
        return manifest.live().stream().map(layout::pathOf).toList();
    }

    /** Loads files without changing them, and returns where the last one's whole commands end. */
    public long load(List<Path> files) throws IOException {
        loading.begin(sizeOf(files));
        for (Path file : files.subList(0, files.size() - 1)) {
            load(file, /* isLast= */ false);
        }
        return load(files.get(files.size() - 1), /* isLast= */ true);
    }

    private static long sizeOf(List<Path> files) throws IOException {
        long bytes = 0;
        for (Path file : files) {
            bytes += Files.size(file);
        }
        return bytes;
    }

    private void loadParts(Manifest manifest, AppendOnlyFile target) throws IOException {
        List<Path> files = filesOf(manifest);
        Path last = files.get(files.size() - 1);
        long end = load(files);
        if (manifest.of(Manifest.Kind.INCREMENT).isEmpty()) {
            return;
        }
        // The sync also covers what a killed server wrote, which clients are about to read.
        try (Disk.File file = layout.storage().disk.open(last)) {
            file.truncate(end);
            file.sync();
        }
        layout.storage().disk.syncDirectory(layout.folder());
        try {
            layout.tidy(manifest);
        } catch (IOException e) {
            log.warning("Cannot delete the replaced log yet: " + Storage.explain(e));
        }
        target.resume(last, sizeOf(files));
    }

    /** Returns the offset at which what is whole ends. */
    private long load(Path file, boolean isLast) throws IOException {
        long start = beginsWithCommands(file) ? 0 : snapshots.load(file);
        long size = Files.size(file);
        long end;
        try (InputStream input = Files.newInputStream(file)) {
            input.skipNBytes(start);
            long limit = isLast ? Math.max(endOfContent(file), start) : size;
            var reader = new CommandReader(loading.watch(input), start, limit);
            end = new Replay(file, callers.get(), loading).run(reader);
        }
        if (end < size) {
            if (!isLast) {
                throw new Damage(file, end, "it ends in the middle of a command or transaction");
            }
            if (!config.get(Settings.AOF_LOAD_TRUNCATED)) {
                throw new Damage(file, end, "its tail is torn, and aof-load-truncated is no");
            }
            log.warning(
                    "%s is torn: dropping the %d bytes from offset %d, which are no whole command or transaction"
                            .formatted(file, size - end, end));
        }
        return end;
    }

    private static boolean beginsWithCommands(Path file) throws IOException {
        try (InputStream input = Files.newInputStream(file)) {
            int first = input.read();
            // A snapshot begins with REDIS or VALKEY. One that was emptied must not pass as a log.
            return first != 'R' && first != 'V' && !file.toString().endsWith(".rdb");
        }
    }

    /** After a power cut a file can end in zeros, where its size was stored and its bytes not. */
    private static long endOfContent(Path file) throws IOException {
        try (var input = new RandomAccessFile(file.toFile(), "r")) {
            byte[] block = new byte[BLOCK_BYTES];
            for (long end = input.length(); end > 0; end -= BLOCK_BYTES) {
                int length = (int) Math.min(end, BLOCK_BYTES);
                input.seek(end - length);
                input.readFully(block, 0, length);
                for (int at = length - 1; at >= 0; at--) {
                    if (block[at] != 0) {
                        return end - length + at + 1;
                    }
                }
            }
            return 0;
        }
    }
}
