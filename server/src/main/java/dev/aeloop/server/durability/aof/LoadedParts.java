package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.durability.disk.Disk;
import dev.aeloop.server.durability.disk.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Makes an AOF that has been loaded ready for more writes. A kill at any step loses nothing. */
final class LoadedParts {
    private final Layout layout;
    private final Disk disk;
    private final Log log;

    LoadedParts(Layout layout, Log log) {
        this.layout = layout;
        this.log = log;
        disk = layout.storage().disk;
    }

    /**
     * Cuts off a torn tail. The sync also covers what a killed server wrote, and clients will read.
     */
    void endAt(Path file, long end) throws IOException {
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
        Manifest manifest = layout.manifestOfSingleFile();
        layout.writeDraft(manifest);
        disk.syncDirectory(layout.parent());
        layout.storage().commit(layout.manifest());
        try {
            disk.move(layout.singleFile(), layout.pathOf(manifest.live().get(0)));
        } catch (IOException e) {
            // The folder may be on another file system.
            log.warning("The old AOF stays where it is, unused: " + Storage.explain(e));
            return false;
        }
        disk.syncDirectory(layout.folder());
        disk.syncDirectory(layout.parent());
        log.notice("Successfully migrated an old-style AOF into " + layout.folder());
        return true;
    }

    /** Deletes what a killed rewrite left, and returns a manifest that ends in an increment. */
    Manifest prepare(Manifest manifest) throws IOException {
        disk.syncDirectory(layout.folder());
        Manifest tidied = manifest;
        try {
            layout.tidy(manifest);
            tidied = new Manifest(manifest.live());
        } catch (IOException e) {
            log.warning("Cannot delete the replaced AOF yet: " + Storage.explain(e));
        }
        return tidied.of(Manifest.Kind.INCREMENT).isEmpty() ? withIncrement(tidied) : tidied;
    }

    private Manifest withIncrement(Manifest manifest) throws IOException {
        Manifest.Part increment = layout.nextIncrement(manifest);
        List<Manifest.Part> parts = new ArrayList<>(manifest.parts());
        parts.add(increment);
        var extended = new Manifest(parts);
        layout.writeDraft(extended);
        endAt(layout.pathOf(increment), 0);
        disk.syncDirectory(layout.folder());
        layout.storage().commit(layout.manifest());
        return extended;
    }
}
