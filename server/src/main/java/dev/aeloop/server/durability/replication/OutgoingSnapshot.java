package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.durability.snapshot.SnapshotSink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Primary side: the snapshot of one full sync, shared by the replicas that receive it. A diskless
 * one is sent as it is made, between two EOF marks. A disk-based one goes to a file first, so that
 * its size can be sent before it.
 */
final class OutgoingSnapshot implements SnapshotSink {
    private static final int READ_BYTES = 1 << 20;

    final List<ConnectedReplica> replicas;
    final ReplicationBuffer buffer = new ReplicationBuffer(0);

    /** Exactly one of these two is null. */
    private final @Nullable String eofMark;

    final @Nullable OutgoingSnapshotFile file;

    private final long maxPendingBytes;
    private boolean complete;
    private @Nullable IOException failure;

    private OutgoingSnapshot(
            List<ConnectedReplica> replicas,
            @Nullable String eofMark,
            @Nullable OutgoingSnapshotFile file,
            long maxPendingBytes) {
        this.replicas = new ArrayList<>(replicas);
        this.eofMark = eofMark;
        this.file = file;
        this.maxPendingBytes = maxPendingBytes;
    }

    static OutgoingSnapshot diskless(
            List<ConnectedReplica> replicas, String eofMark, long maxPendingBytes) {
        var sync = new OutgoingSnapshot(replicas, eofMark, null, maxPendingBytes);
        sync.buffer.append(RespWriter.encode(out -> out.eofMarkHeader(eofMark)));
        return sync;
    }

    static OutgoingSnapshot diskBased(
            List<ConnectedReplica> replicas, OutgoingSnapshotFile file, long maxPendingBytes) {
        return new OutgoingSnapshot(replicas, null, file, maxPendingBytes);
    }

    /** Returns the sink to write the snapshot to. */
    SnapshotSink sink() {
        return file == null ? this : file;
    }

    boolean isDiskBased() {
        return file != null;
    }

    /** Tells whether its file is still being written, so that nothing can be sent yet. */
    boolean isWritingFile() {
        return file != null && buffer.end() == 0;
    }

    /** Tells whether the snapshot's last byte has reached the buffer. */
    boolean isComplete() {
        return file == null ? complete : file.isRead();
    }

    @Nullable IOException failure() {
        return file == null ? failure : file.failure();
    }

    /** Frees the bytes that every replica has been sent, and refills the buffer from the file. */
    void advance() {
        buffer.trimTo(
                replicas.stream().mapToLong(r -> r.snapshotPosition).min().orElse(buffer.end()));
        if (file == null || !file.isWritten()) {
            return;
        }
        if (isWritingFile()) {
            long size = file.size();
            buffer.append(RespWriter.encode(out -> out.bulkHeader(size)));
            replicas.forEach(replica -> replica.receivesFile = true);
        }
        if (pendingBytes() < READ_BYTES) {
            file.read(READ_BYTES, block -> write(block, block.length));
        }
    }

    void close() {
        fail(new IOException("it was cancelled"));
        if (file != null) {
            file.close();
        }
    }

    @Override
    public void write(byte[] bytes, int length) {
        if (!isAborted()) {
            buffer.append(bytes, 0, length);
        }
    }

    @Override
    public long pendingBytes() {
        return buffer.end() - buffer.start();
    }

    /**
     * Follows the output buffer limit, so that a slow replica is dropped rather than stalling
     * writers.
     */
    @Override
    public long maxPendingBytes() {
        return maxPendingBytes;
    }

    @Override
    public boolean isAborted() {
        return failure != null || replicas.isEmpty();
    }

    @Override
    public void end() {
        buffer.append(requireNonNull(eofMark).getBytes(ISO_8859_1));
        complete = true;
    }

    @Override
    public void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
        }
    }
}
