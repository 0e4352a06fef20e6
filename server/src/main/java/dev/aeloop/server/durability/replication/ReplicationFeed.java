package dev.aeloop.server.durability.replication;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.propagation.PropagationTarget;
import dev.aeloop.server.dispatch.propagation.Propagator;

/** Primary side: appends propagated writes to the replication backlog. */
final class ReplicationFeed implements Propagator.Sink {
    private final Propagator propagator;
    private final ReplicationState replicationState;
    private boolean attached;
    private boolean missed;

    ReplicationFeed(Propagator propagator, ReplicationState replicationState) {
        this.propagator = propagator;
        this.replicationState = replicationState;
    }

    /** Starts or restarts the feed. Either way, a SELECT precedes the next command. */
    void start() {
        stop();
        if (replicationState.backlog() == null) {
            replicationState.startBacklog(replicationState.newId(), replicationState.offset());
        }
        attached = true;
        propagator.attach(this, PropagationTarget.REPLICAS);
    }

    void stop() {
        if (attached) {
            attached = false;
            propagator.detach(this);
        }
    }

    /** Appends a command that changes no data, such as PING or REPLCONF GETACK. */
    void sendControlCommand(String... words) {
        byte[] command = RespWriter.encodeCommand(words);
        try {
            append(command, command.length);
        } catch (OutOfMemoryError e) {
            missedChange();
        }
    }

    /** Tells whether every write so far has reached the backlog. */
    boolean isComplete() {
        return !missed && !propagator.hasPendingWrite();
    }

    /** Tells whether a write failed to reach the backlog, and clears that flag. */
    boolean takeMissedChange() {
        boolean was = missed;
        missed = false;
        return was;
    }

    @Override
    public void append(byte[] bytes, int length) {
        if (attached && !missed) {
            replicationState.append(bytes, 0, length);
        }
    }

    @Override
    public void missedChange() {
        missed = true;
    }

    @Override
    public long offset() {
        return replicationState.offset();
    }
}
