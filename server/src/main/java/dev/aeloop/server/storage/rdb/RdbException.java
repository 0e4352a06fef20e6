package dev.aeloop.server.storage.rdb;

import java.io.IOException;

/** RDB data that is damaged, or holds what we lack. The message names the cause. */
public final class RdbException extends IOException {
    private static final long serialVersionUID = 1;

    private final long offset;

    public RdbException(String cause, long offset) {
        super(cause);
        this.offset = offset;
    }

    /** Returns how many bytes had been read when it showed. */
    public long offset() {
        return offset;
    }
}
