package dev.aeloop.server.durability.disk;

import dev.aeloop.server.base.config.FileNames;
import java.io.IOException;
import java.nio.file.Path;

/** Thrown when a file cannot be loaded. The message gives the file, the offset and the reason. */
public final class CorruptFileException extends IOException {
    private static final long serialVersionUID = 1;

    public CorruptFileException(Path file, long offset, String reason) {
        super("cannot load " + FileNames.text(file) + ", at offset " + offset + ": " + reason);
    }
}
