package dev.aeloop.server.durability.aof;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.durability.disk.Damage;
import dev.aeloop.server.durability.disk.Disk;
import dev.aeloop.server.durability.disk.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The log's folder, and the names in it. Any thread may use it. */
record Layout(Storage storage, Path folder, String name) {
    static Layout of(Storage storage, Config config) {
        Path folder = config.get(Settings.DIR).resolve(config.get(Settings.APPENDDIRNAME));
        return new Layout(storage, folder, config.get(Settings.APPENDFILENAME));
    }

    /** Makes the folder if need be, and keeps other servers out. */
    void claim() throws IOException {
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
    Manifest manifestOfSingleFile() {
        return new Manifest(List.of(new Manifest.Part(name, 1, Manifest.Kind.BASE)));
    }

    Path parent() {
        return requireNonNull(folder.getParent());
    }

    Path pathOf(Manifest.Part part) {
        return folder.resolve(part.name());
    }

    Path draftOf(Manifest.Kind kind) {
        return Storage.draftOf(folder.resolve(name + suffixOf(kind)));
    }

    Manifest.Part nextBase(Manifest manifest, boolean isRdb) {
        return next(manifest, Manifest.Kind.BASE, isRdb ? ".base.rdb" : ".base.aof");
    }

    Manifest.Part nextIncrement(Manifest manifest) {
        return next(manifest, Manifest.Kind.INCREMENT, suffixOf(Manifest.Kind.INCREMENT));
    }

    /** Names a part that follows the manifest's, and passes over any file that is there. */
    private Manifest.Part next(Manifest manifest, Manifest.Kind kind, String suffix) {
        for (long sequence = manifest.lastSequence(kind) + 1; ; sequence++) {
            var part = new Manifest.Part(name + "." + sequence + suffix, sequence, kind);
            if (!Files.exists(pathOf(part))) {
                return part;
            }
        }
    }

    /** Tells whether the folder has parts, other than those of a first rewrite that was cut off. */
    boolean hasParts() throws IOException {
        var part = Pattern.compile(Pattern.quote(name) + "\\.\\d+\\.(base|incr)\\.(rdb|aof)");
        List<Path> drafted = draftedParts();
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> !drafted.contains(file))
                    .anyMatch(file -> part.matcher(file.getFileName().toString()).matches());
        }
    }

    /** Has to come before the next draft of the manifest, since only this one tells of them. */
    void dropUnfinishedSwitch(Manifest manifest) throws IOException {
        List<Path> unused = new ArrayList<>(draftedParts());
        manifest.parts().forEach(part -> unused.remove(pathOf(part)));
        for (Path file : unused) {
            storage.disk.delete(file);
        }
        if (!unused.isEmpty()) {
            storage.disk.syncDirectory(folder);
        }
    }

    /** Deletes what a server that was cut off has left beside a manifest's parts. */
    void tidy(Manifest manifest) throws IOException {
        dropUnfinishedSwitch(manifest);
        storage.disk.delete(draftOf(Manifest.Kind.BASE));
        storage.disk.delete(draftOf(Manifest.Kind.INCREMENT));
        storage.disk.delete(Storage.draftOf(manifest()));
        dropHistory(manifest);
    }

    private List<Path> draftedParts() throws IOException {
        try {
            return Manifest.read(Storage.draftOf(manifest())).live().stream()
                    .map(this::pathOf)
                    .toList();
        } catch (NoSuchFileException | Damage e) {
            // No part gets its name until the draft is whole.
            return List.of();
        }
    }

    void writeDraft(Manifest manifest) throws IOException {
        byte[] bytes = manifest.toBytes();
        try (Disk.File file = storage.disk.create(Storage.draftOf(manifest()))) {
            file.write(0, bytes, bytes.length);
            file.sync();
        }
    }

    /** Deletes the files that have been replaced, and then their lines. */
    void dropHistory(Manifest manifest) throws IOException {
        List<Manifest.Part> history = manifest.of(Manifest.Kind.HISTORY);
        for (Manifest.Part part : history) {
            storage.disk.delete(pathOf(part));
        }
        if (!history.isEmpty()) {
            writeDraft(new Manifest(manifest.live()));
            storage.commit(manifest());
        }
    }

    private static String suffixOf(Manifest.Kind kind) {
        return kind == Manifest.Kind.BASE ? ".base.rdb" : ".incr.aof";
    }
}
