package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.durability.snapshot.SnapshotSink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One snapshot on its way to some replicas, who share its bytes. It is sent as it is made, between
 * two marks; or, to replicas that need to know its size, by way of a file.
 */
final class OutgoingSnapshot implements SnapshotSink {
    private static final int READ_BYTES = 1 << 20;

    final List<ConnectedReplica> replicas;
    final ReplicationBuffer buffer = new ReplicationBuffer(0);

    /** Exactly one of these two is null. */
    private final @Nullable String eofMark;

    final @Nullable OutgoingSnapshotFile file;

    private final long slackBytes;
    private boolean complete;
    private @Nullable IOException failure;

    private OutgoingSnapshot(
            List<ConnectedReplica> replicas,
            @Nullable String mark,
            @Nullable OutgoingSnapshotFile spool,
            long slackBytes) {
        this.replicas = new ArrayList<>(replicas);
        this.eofMark = mark;
        this.file = spool;
        this.slackBytes = slackBytes;
    }

    static OutgoingSnapshot diskless(
            List<ConnectedReplica> replicas, String mark, long slackBytes) {
        var sync = new OutgoingSnapshot(replicas, mark, null, slackBytes);
        sync.buffer.append("$EOF:" + mark + "\r\n");
        return sync;
    }

    static OutgoingSnapshot diskBased(
            List<ConnectedReplica> replicas, OutgoingSnapshotFile spool, long slackBytes) {
        return new OutgoingSnapshot(replicas, null, spool, slackBytes);
    }

    /** Returns where the snapshot has to be written. */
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

    /** Tells whether the tape has all of the snapshot. */
    boolean isComplete() {
        return file == null ? complete : file.isRead();
    }

    @Nullable IOException failure() {
        return file == null ? failure : file.failure();
    }

    /** Drops what all have been sent, and moves the file's next part to the tape. */
    void advance() {
        buffer.trimTo(
                replicas.stream().mapToLong(r -> r.snapshotPosition).min().orElse(buffer.end()));
        if (file == null || !file.isWritten()) {
            return;
        }
        if (isWritingFile()) {
            buffer.append("$" + file.size() + "\r\n");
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

    /** A slow replica is to cost memory, and then its link, before it costs any writer's time. */
    @Override
    public long maxPendingBytes() {
        return slackBytes;
    }

    @Override
    public boolean isAborted() {
        return failure != null || replicas.isEmpty();
    }

    @Override
    public void end() {
        buffer.append(requireNonNull(eofMark));
        complete = true;
    }

    @Override
    public void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
        }
    }
}
