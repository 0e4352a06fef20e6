package dev.aeloop.server.durability.aof;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.durability.disk.CorruptFileException;
import dev.aeloop.server.durability.disk.DataFiles;
import dev.aeloop.server.durability.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The log's folder, and the names in it. Any thread may use it. */
record AofDirectory(DataFiles storage, Path folder, String name) {
    static AofDirectory of(DataFiles storage, Config config) {
        Path folder = config.get(Settings.DIR).resolve(config.get(Settings.APPENDDIRNAME));
        return new AofDirectory(storage, folder, config.get(Settings.APPENDFILENAME));
    }

    /** Makes the folder if need be, and keeps other servers out. */
    void createAndLock() throws IOException {
        if (!Files.isDirectory(folder)) {
            storage.disk.createDirectory(folder);
        }
        storage.locks.acquire(folder.resolve(name));
    }

    Path manifest() {
        return folder.resolve(name + ".manifest");
    }

    /** Returns where Redis kept the whole log before version 7. */
    Path singleFile() {
        return folder.resolveSibling(name);
    }

    /** Returns the manifest under which the single file is the base. */
    AofManifest manifestOfSingleFile() {
        return new AofManifest(List.of(new AofManifest.Part(name, 1, AofManifest.Kind.BASE)));
    }

    Path parent() {
        return requireNonNull(folder.getParent());
    }

    Path pathOf(AofManifest.Part part) {
        return folder.resolve(part.name());
    }

    Path tempFileOf(AofManifest.Kind kind) {
        return DataFiles.tempFileOf(folder.resolve(name + suffixOf(kind)));
    }

    AofManifest.Part nextBase(AofManifest manifest, boolean isRdb) {
        return next(manifest, AofManifest.Kind.BASE, isRdb ? ".base.rdb" : ".base.aof");
    }

    AofManifest.Part nextIncr(AofManifest manifest) {
        return next(manifest, AofManifest.Kind.INCR, suffixOf(AofManifest.Kind.INCR));
    }

    /** Names a part that follows the manifest's, and passes over any file that is there. */
    private AofManifest.Part next(AofManifest manifest, AofManifest.Kind kind, String suffix) {
        for (long sequence = manifest.lastSequence(kind) + 1; ; sequence++) {
            var part = new AofManifest.Part(name + "." + sequence + suffix, sequence, kind);
            if (!Files.exists(pathOf(part))) {
                return part;
            }
        }
    }

    /** Tells whether the folder has parts, other than those of a first rewrite that was cut off. */
    boolean hasParts() throws IOException {
        var part = Pattern.compile(Pattern.quote(name) + "\\.\\d+\\.(base|incr)\\.(rdb|aof)");
        List<Path> drafted = partsInTempManifest();
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> !drafted.contains(file))
                    .anyMatch(file -> part.matcher(file.getFileName().toString()).matches());
        }
    }

    /** Has to come before the next draft of the manifest, since only this one tells of them. */
    void dropUnfinishedSwitch(AofManifest manifest) throws IOException {
        List<Path> unused = new ArrayList<>(partsInTempManifest());
        manifest.parts().forEach(part -> unused.remove(pathOf(part)));
        for (Path file : unused) {
            storage.disk.delete(file);
        }
        if (!unused.isEmpty()) {
            storage.disk.syncDirectory(folder);
        }
    }

    /** Deletes what a server that was cut off has left beside a manifest's parts. */
    void deleteLeftovers(AofManifest manifest) throws IOException {
        dropUnfinishedSwitch(manifest);
        storage.disk.delete(tempFileOf(AofManifest.Kind.BASE));
        storage.disk.delete(tempFileOf(AofManifest.Kind.INCR));
        storage.disk.delete(DataFiles.tempFileOf(manifest()));
        dropHistory(manifest);
    }

    private List<Path> partsInTempManifest() throws IOException {
        try {
            return AofManifest.read(DataFiles.tempFileOf(manifest())).live().stream()
                    .map(this::pathOf)
                    .toList();
        } catch (NoSuchFileException | CorruptFileException e) {
            // No part gets its name until the draft is whole.
            return List.of();
        }
    }

    void writeTempManifest(AofManifest manifest) throws IOException {
        byte[] bytes = manifest.toBytes();
        try (Disk.File file = storage.disk.create(DataFiles.tempFileOf(manifest()))) {
            file.write(0, bytes, bytes.length);
            file.sync();
        }
    }

    /** Deletes the files that have been replaced, and then their lines. */
    void dropHistory(AofManifest manifest) throws IOException {
        List<AofManifest.Part> history = manifest.of(AofManifest.Kind.HISTORY);
        for (AofManifest.Part part : history) {
            storage.disk.delete(pathOf(part));
        }
        if (!history.isEmpty()) {
            writeTempManifest(new AofManifest(manifest.live()));
            storage.commit(manifest());
        }
    }

    private static String suffixOf(AofManifest.Kind kind) {
        return kind == AofManifest.Kind.BASE ? ".base.rdb" : ".incr.aof";
    }
}
