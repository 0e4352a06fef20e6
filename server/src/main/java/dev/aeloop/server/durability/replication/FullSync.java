package dev.aeloop.server.durability.replication;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.durability.snapshot.Destination;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One snapshot on its way to some replicas, who share its bytes. It is sent as it is made, between
 * two marks; or, to replicas that need to know its size, by way of a file.
 */
final class FullSync implements Destination {
    private static final int READ_BYTES = 1 << 20;

    final List<Replica> replicas;
    final Tape tape = new Tape(0);

    /** Exactly one of these two is null. */
    private final @Nullable String mark;

    final @Nullable Spool spool;

    private final long slackBytes;
    private boolean whole;
    private @Nullable IOException failure;

    private FullSync(
            List<Replica> replicas, @Nullable String mark, @Nullable Spool spool, long slackBytes) {
        this.replicas = new ArrayList<>(replicas);
        this.mark = mark;
        this.spool = spool;
        this.slackBytes = slackBytes;
    }

    static FullSync diskless(List<Replica> replicas, String mark, long slackBytes) {
        var sync = new FullSync(replicas, mark, null, slackBytes);
        sync.tape.append("$EOF:" + mark + "\r\n");
        return sync;
    }

    static FullSync sized(List<Replica> replicas, Spool spool, long slackBytes) {
        return new FullSync(replicas, null, spool, slackBytes);
    }

    /** Returns where the snapshot has to be written. */
    Destination destination() {
        return spool == null ? this : spool;
    }

    boolean isSized() {
        return spool != null;
    }

    /** Tells whether its file is still being written, so that nothing can be sent yet. */
    boolean isSpooling() {
        return spool != null && tape.end() == 0;
    }

    /** Tells whether the tape has all of the snapshot. */
    boolean isWhole() {
        return spool == null ? whole : spool.isRead();
    }

    @Nullable IOException failure() {
        return spool == null ? failure : spool.failure();
    }

    /** Drops what all have been sent, and moves the file's next part to the tape. */
    void advance() {
        tape.trimTo(replicas.stream().mapToLong(r -> r.snapshotPosition).min().orElse(tape.end()));
        if (spool == null || !spool.isWritten()) {
            return;
        }
        if (isSpooling()) {
            tape.append("$" + spool.size() + "\r\n");
            replicas.forEach(replica -> replica.receivesFile = true);
        }
        if (backlogBytes() < READ_BYTES) {
            spool.read(READ_BYTES, block -> write(block, block.length));
        }
    }

    void close() {
        fail(new IOException("it was cancelled"));
        if (spool != null) {
            spool.close();
        }
    }

    @Override
    public void write(byte[] bytes, int length) {
        if (!isLost()) {
            tape.append(bytes, 0, length);
        }
    }

    @Override
    public long backlogBytes() {
        return tape.end() - tape.start();
    }

    /** A slow replica is to cost memory, and then its link, before it costs any writer's time. */
    @Override
    public long slackBytes() {
        return slackBytes;
    }

    @Override
    public boolean isLost() {
        return failure != null || replicas.isEmpty();
    }

    @Override
    public void end() {
        tape.append(requireNonNull(mark));
        whole = true;
    }

    @Override
    public void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
        }
    }
}
