package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.durability.snapshot.SnapshotSink;
import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.storage.slab.NativeQueue;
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
    private static final int READ_BYTES = OutgoingSnapshotFile.BLOCK_BYTES;

    /** A replica that is this far behind another is what holds the snapshot up. */
    private static final long SLOW_BYTES = 1 << 20;

    final List<ConnectedReplica> replicas;
    final NativeQueue buffer;

    /** Exactly one of these two is null. */
    private final @Nullable String eofMark;

    final @Nullable OutgoingSnapshotFile file;

    private boolean dropsSlowReplicas;
    private boolean complete;
    private @Nullable IOException failure;

    private OutgoingSnapshot(
            List<ConnectedReplica> replicas,
            NativeMemory memory,
            @Nullable String eofMark,
            @Nullable OutgoingSnapshotFile file) {
        this.replicas = new ArrayList<>(replicas);
        this.eofMark = eofMark;
        this.file = file;
        buffer = new NativeQueue(memory, 0);
    }

    static OutgoingSnapshot diskless(
            List<ConnectedReplica> replicas, NativeMemory memory, String eofMark) {
        var sync = new OutgoingSnapshot(replicas, memory, eofMark, null);
        sync.write(RespWriter.encode(out -> out.eofMarkHeader(eofMark)));
        return sync;
    }

    static OutgoingSnapshot diskBased(
            List<ConnectedReplica> replicas, NativeMemory memory, OutgoingSnapshotFile file) {
        return new OutgoingSnapshot(replicas, memory, null, file);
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
        return failure != null || file == null ? failure : file.failure();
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
            write(RespWriter.encode(out -> out.bulkHeader(size)));
            replicas.forEach(replica -> replica.receivesFile = true);
        }
        if (pendingBytes() < READ_BYTES) {
            file.read(this::write);
        }
    }

    /**
     * Removes and returns the replicas that hold up the others, if the snapshot has asked for that.
     */
    List<ConnectedReplica> takeSlowReplicas() {
        if (!dropsSlowReplicas) {
            return List.of();
        }
        dropsSlowReplicas = false;
        long fastest = replicas.stream().mapToLong(r -> r.snapshotPosition).max().orElse(0);
        List<ConnectedReplica> slow =
                replicas.stream().filter(r -> fastest - r.snapshotPosition >= SLOW_BYTES).toList();
        replicas.removeAll(slow);
        return slow;
    }

    void close() {
        fail(new IOException("it was cancelled"));
        buffer.clear();
        if (file != null) {
            file.close();
        }
    }

    @Override
    public void write(byte[] bytes, int length) {
        if (!isAborted() && !buffer.tryAppend(bytes, 0, length)) {
            fail(new IOException("there is not enough memory"));
        }
    }

    private void write(byte[] bytes) {
        write(bytes, bytes.length);
    }

    @Override
    public long pendingBytes() {
        return buffer.size();
    }

    @Override
    public boolean mayBeAbandoned() {
        return true;
    }

    @Override
    public void dropSlowReaders() {
        dropsSlowReplicas = true;
    }

    @Override
    public boolean isAborted() {
        return failure != null || replicas.isEmpty();
    }

    @Override
    public void end() {
        write(requireNonNull(eofMark).getBytes(ISO_8859_1));
        complete = true;
    }

    @Override
    public void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
        }
    }
}
