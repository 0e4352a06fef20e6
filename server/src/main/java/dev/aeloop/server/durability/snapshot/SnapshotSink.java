package dev.aeloop.server.durability.snapshot;

import java.io.IOException;

/**
 * Receives a snapshot's bytes. Its methods are called on the server's thread, and must not block.
 */
public interface SnapshotSink {
    /** Takes the next bytes, which it must copy. */
    void write(byte[] bytes, int length);

    /** Counts the bytes that it has taken and not yet passed on. */
    long pendingBytes();

    /** Returns how many bytes may be pending before clients' writes are postponed. */
    default long maxPendingBytes() {
        return 8 << 20;
    }

    /** Tells whether it has failed or been cancelled, so that the snapshot may stop. */
    boolean isAborted();

    /** Called after the snapshot's last byte. */
    void end();

    /** Called when the snapshot cannot be completed. */
    void fail(IOException cause);
}
