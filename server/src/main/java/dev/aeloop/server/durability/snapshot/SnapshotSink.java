package dev.aeloop.server.durability.snapshot;

import java.io.IOException;

/** Where a snapshot's bytes go. Its methods are called on the server's thread, and never wait. */
public interface SnapshotSink {
    /** Takes the next bytes, and has to copy them. */
    void write(byte[] bytes, int length);

    /** Counts the bytes that it has taken and not yet passed on. */
    long pendingBytes();

    /** Says how many bytes may wait for it before writers have to wait too. */
    default long maxPendingBytes() {
        return 8 << 20;
    }

    /** Tells whether it has failed or been given up, so that the snapshot may stop. */
    boolean isAborted();

    /** Says that the snapshot is whole. */
    void end();

    /** Says that the snapshot will never be whole. */
    void fail(IOException cause);
}
