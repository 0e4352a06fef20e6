package dev.aeloop.server.base.files;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;

/** Adds the path that Java leaves out of a failure to read, write or sync an open file. */
public final class FileErrors {
    private FileErrors() {}

    /** Returns the failure with its path. One of a more specific class is returned as it is. */
    public static IOException naming(Path path, IOException failure) {
        if (failure.getClass() != IOException.class && !(failure instanceof EOFException)) {
            return failure;
        }
        var named = new FileSystemException(path.toString(), null, failure.getMessage());
        named.initCause(failure);
        return named;
    }
}
