package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.durability.disk.DataFiles;
import dev.aeloop.server.durability.disk.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes a loaded AOF ready for appending: truncates a torn tail, upgrades a single-file AOF, and
 * deletes leftovers. A kill at any step loses nothing.
 */
final class AofRecovery {
    private final AofDirectory directory;
    private final Disk disk;
    private final Log log;

    AofRecovery(AofDirectory directory, Log log) {
        this.directory = directory;
        this.log = log;
        disk = directory.dataFiles().disk;
    }

    /**
     * Truncates a torn tail. The fsync also covers what a killed server wrote, which clients are
     * about to read.
     */
    void truncateAndSync(Path file, long end) throws IOException {
        try (Disk.File open = disk.open(file)) {
            open.truncate(end);
            open.sync();
        }
    }

    /**
     * Moves Redis 6's single file into the folder as the base, and tells whether it could. The
     * manifest is written first, since start-up can find a base that is listed but has not moved
     * yet.
     */
    boolean tryAdoptSingleFile() throws IOException {
        AofManifest manifest = directory.manifestOfSingleFile();
        directory.writeTempManifest(manifest);
        disk.syncDirectory(directory.parent());
        directory.dataFiles().commit(directory.manifest());
        try {
            disk.move(directory.singleFile(), directory.pathOf(manifest.live().get(0)));
        } catch (IOException e) {
            // The folder may be on another file system.
            log.warning("The old AOF stays where it is, unused: " + DataFiles.explain(e));
            return false;
        }
        disk.syncDirectory(directory.folder());
        disk.syncDirectory(directory.parent());
        log.notice("Successfully migrated an old-style AOF into " + directory.folder());
        return true;
    }

    /** Deletes what a killed rewrite left, and returns a manifest that ends in an incr file. */
    AofManifest prepare(AofManifest manifest) throws IOException {
        disk.syncDirectory(directory.folder());
        AofManifest tidied = manifest;
        try {
            directory.deleteLeftovers(manifest);
            tidied = new AofManifest(manifest.live());
        } catch (IOException e) {
            log.warning("Cannot delete the replaced AOF yet: " + DataFiles.explain(e));
        }
        return tidied.of(AofManifest.Kind.INCR).isEmpty() ? withIncr(tidied) : tidied;
    }

    private AofManifest withIncr(AofManifest manifest) throws IOException {
        AofManifest.Part incr = directory.nextIncr(manifest);
        List<AofManifest.Part> parts = new ArrayList<>(manifest.parts());
        parts.add(incr);
        var extended = new AofManifest(parts);
        directory.writeTempManifest(extended);
        truncateAndSync(directory.pathOf(incr), 0);
        disk.syncDirectory(directory.folder());
        directory.dataFiles().commit(directory.manifest());
        return extended;
    }
}
