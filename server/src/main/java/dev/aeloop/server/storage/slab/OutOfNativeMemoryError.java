package dev.aeloop.server.storage.slab;

/** Native memory was refused, by the {@link Budget} or by the system. */
public final class OutOfNativeMemoryError extends OutOfMemoryError {
    private static final long serialVersionUID = 1;

    private final long wantedBytes;

    public OutOfNativeMemoryError(String message, long wantedBytes) {
        super(message);
        this.wantedBytes = wantedBytes;
    }

    public long wantedBytes() {
        return wantedBytes;
    }
}
