package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.durability.disk.DataFiles;
import dev.aeloop.server.durability.disk.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Makes an AOF that has been loaded ready for more writes. A kill at any step loses nothing. */
final class AofRecovery {
    private final AofDirectory layout;
    private final Disk disk;
    private final Log log;

    AofRecovery(AofDirectory layout, Log log) {
        this.layout = layout;
        this.log = log;
        disk = layout.storage().disk;
    }

    /**
     * Cuts off a torn tail. The sync also covers what a killed server wrote, and clients will read.
     */
    void truncateAndSync(Path file, long end) throws IOException {
        try (Disk.File open = disk.open(file)) {
            open.truncate(end);
            open.sync();
        }
    }

    /**
     * Moves the single file of Redis 6 into the folder as the base, and tells whether it could. The
     * manifest comes first, since a start knows where to look for a base that has not moved yet.
     */
    boolean tryAdoptSingleFile() throws IOException {
        AofManifest manifest = layout.manifestOfSingleFile();
        layout.writeTempManifest(manifest);
        disk.syncDirectory(layout.parent());
        layout.storage().commit(layout.manifest());
        try {
            disk.move(layout.singleFile(), layout.pathOf(manifest.live().get(0)));
        } catch (IOException e) {
            // The folder may be on another file system.
            log.warning("The old AOF stays where it is, unused: " + DataFiles.explain(e));
            return false;
        }
        disk.syncDirectory(layout.folder());
        disk.syncDirectory(layout.parent());
        log.notice("Successfully migrated an old-style AOF into " + layout.folder());
        return true;
    }

    /** Deletes what a killed rewrite left, and returns a manifest that ends in an increment. */
    AofManifest prepare(AofManifest manifest) throws IOException {
        disk.syncDirectory(layout.folder());
        AofManifest tidied = manifest;
        try {
            layout.deleteLeftovers(manifest);
            tidied = new AofManifest(manifest.live());
        } catch (IOException e) {
            log.warning("Cannot delete the replaced AOF yet: " + DataFiles.explain(e));
        }
        return tidied.of(AofManifest.Kind.INCR).isEmpty() ? withIncr(tidied) : tidied;
    }

    private AofManifest withIncr(AofManifest manifest) throws IOException {
        AofManifest.Part increment = layout.nextIncr(manifest);
        List<AofManifest.Part> parts = new ArrayList<>(manifest.parts());
        parts.add(increment);
        var extended = new AofManifest(parts);
        layout.writeTempManifest(extended);
        truncateAndSync(layout.pathOf(increment), 0);
        disk.syncDirectory(layout.folder());
        layout.storage().commit(layout.manifest());
        return extended;
    }
}
