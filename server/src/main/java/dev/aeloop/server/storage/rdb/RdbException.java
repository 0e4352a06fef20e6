package dev.aeloop.server.storage.rdb;

import java.io.IOException;

/** Thrown for RDB data that is corrupt or uses an unsupported feature. The message says which. */
public final class RdbException extends IOException {
    private static final long serialVersionUID = 1;

    private final long offset;

    public RdbException(String cause, long offset) {
        super(cause);
        this.offset = offset;
    }

    /** Returns how many bytes had been read when the problem was found. */
    public long offset() {
        return offset;
    }
}
