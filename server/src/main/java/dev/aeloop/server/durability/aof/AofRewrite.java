package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.files.PortableFiles;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.durability.disk.CorruptFileException;
import dev.aeloop.server.durability.disk.DataFiles;
import dev.aeloop.server.durability.disk.Disk;
import dev.aeloop.server.durability.disk.SnapshotFileWriter;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the log with a new base, and an increment of what has happened since.
 *
 * <p>Both are drafts, and the old log goes on beside them, until one rename of the manifest makes
 * the switch. So a rewrite that fails or is cut off leaves the old log whole.
 */
final class AofRewrite {
    enum Phase {
        /** The snapshot is on its way to the base. */
        WRITING,
        /** The parts get their names, and the increment keeps its commands in memory meanwhile. */
        NAMING,
        /** The new manifest takes the old one's place. */
        SWITCHING
    }

    final SnapshotFileWriter base;

    /** Is null if the log is off. */
    final @Nullable IncrAofFile incr;

    private final AofDirectory layout;
    private final boolean hasRdbBase;

    private Phase phase = Phase.WRITING;
    private volatile AofManifest manifest = AofManifest.EMPTY;
    private volatile boolean mayHaveSwitched;
    private volatile boolean workerDone;
    private volatile @Nullable IOException failure;

    AofRewrite(AofDirectory layout, boolean logging, boolean hasRdbBase, LongSupplier timestamps)
            throws IOException {
        this.layout = layout;
        this.hasRdbBase = hasRdbBase;
        DataFiles storage = layout.storage();
        layout.createAndLock();
        Path draft = layout.tempFileOf(AofManifest.Kind.INCR);
        storage.disk.delete(draft);
        incr = logging ? new IncrAofFile(storage.disk, draft, 0, timestamps) : null;
        base =
                new SnapshotFileWriter(
                        storage.disk,
                        layout.tempFileOf(AofManifest.Kind.BASE),
                        () -> {},
                        storage::wake);
    }

    /**
     * Gives the drafts their lasting names. The increment must not be written until that settles.
     */
    void beginNaming(ExecutorService worker) {
        begin(Phase.NAMING, worker, this::nameParts);
    }

    /** From now on, a write counts as logged only once it is in both increments. */
    void beginSwitch(ExecutorService worker) {
        begin(Phase.SWITCHING, worker, this::switchOver);
    }

    Phase phase() {
        return phase;
    }

    /** Tells whether the worker has done its part of the present phase. */
    boolean isWorkerDone() {
        return workerDone;
    }

    /** Tells whether the new manifest may be on the disk, even if the switch failed. */
    boolean mayHaveSwitched() {
        return mayHaveSwitched;
    }

    /** Waits for the worker's part of the present phase. */
    void awaitWorker() throws IOException {
        while (!workerDone) {
            LockSupport.parkNanos(100_000);
        }
        IOException cause = failure;
        if (cause != null) {
            throw cause;
        }
    }

    /** Deletes the drafts. The worker must have settled, or not have begun. */
    void discard() {
        base.cancel();
        if (incr != null) {
            incr.close();
        }
        if (!mayHaveSwitched && !manifest.parts().isEmpty()) {
            deleteNamedParts();
        }
        deleteQuietly(layout.tempFileOf(AofManifest.Kind.BASE));
        deleteQuietly(layout.tempFileOf(AofManifest.Kind.INCR));
    }

    /** Deletes the replaced parts, after the switch. They must have been closed, for Windows. */
    void dropHistory(Log log) {
        try {
            layout.dropHistory(manifest);
        } catch (IOException e) {
            log.warning("Cannot delete the replaced AOF yet: " + DataFiles.explain(e));
        }
    }

    private void begin(Phase next, ExecutorService worker, PortableFiles.Operation work) {
        workerDone = false;
        worker.execute(() -> run(work));
        phase = next;
    }

    private void run(PortableFiles.Operation work) {
        try {
            work.run();
        } catch (IOException e) {
            failure = e;
        } catch (RuntimeException | Error e) {
            failure = new IOException("internal error", e);
        } finally {
            workerDone = true;
            layout.storage().wake();
        }
    }

    private void nameParts() throws IOException {
        Disk disk = layout.storage().disk;
        AofManifest old = readOld();
        List<AofManifest.Part> parts = new ArrayList<>(List.of(layout.nextBase(old, hasRdbBase)));
        if (incr != null) {
            parts.add(layout.nextIncr(old));
            incr.sync();
        }
        manifest = old.replacedBy(parts);
        layout.writeTempManifest(manifest);
        // The folder may be new; and beside this draft, unlisted parts are known to be unused.
        disk.syncDirectory(layout.parent());
        disk.syncDirectory(layout.folder());
        disk.move(layout.tempFileOf(AofManifest.Kind.BASE), layout.pathOf(parts.get(0)));
        if (incr != null) {
            incr.rename(layout.tempFileOf(AofManifest.Kind.INCR), layout.pathOf(parts.get(1)));
        }
        disk.syncDirectory(layout.folder());
    }

    private void switchOver() throws IOException {
        if (incr != null) {
            incr.sync();
        }
        mayHaveSwitched = true;
        layout.storage().commit(layout.manifest());
    }

    /** The files of a manifest that cannot be read are left where they are. */
    private AofManifest readOld() throws IOException {
        AofManifest old;
        try {
            old = AofManifest.read(layout.manifest());
        } catch (NoSuchFileException e) {
            old = AofManifest.EMPTY;
        } catch (CorruptFileException e) {
            return AofManifest.EMPTY;
        }
        layout.dropUnfinishedSwitch(old);
        return old;
    }

    /** The manifest's draft goes last, since only it tells a start that these parts are unused. */
    private void deleteNamedParts() {
        Disk disk = layout.storage().disk;
        try {
            for (AofManifest.Part part : manifest.live()) {
                disk.delete(layout.pathOf(part));
            }
            disk.syncDirectory(layout.folder());
            disk.delete(DataFiles.tempFileOf(layout.manifest()));
        } catch (IOException ignored) {
            // The next rewrite or start deletes what the draft lists.
        }
    }

    private void deleteQuietly(Path file) {
        try {
            layout.storage().disk.delete(file);
        } catch (IOException ignored) {
            // No manifest lists it, so it can do no harm.
        }
    }
}
