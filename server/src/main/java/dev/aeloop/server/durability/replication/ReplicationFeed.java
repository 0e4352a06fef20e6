package dev.aeloop.server.durability.replication;

import dev.aeloop.server.dispatch.propagation.PropagationTarget;
import dev.aeloop.server.dispatch.propagation.Propagator;

/** Adds a primary's own changes to its history. */
final class ReplicationFeed implements Propagator.Sink {
    private final Propagator journal;
    private final ReplicationState history;
    private boolean attached;
    private boolean missed;

    ReplicationFeed(Propagator journal, ReplicationState history) {
        this.journal = journal;
        this.history = history;
    }

    /** Starts, or starts again so that the next command follows a SELECT. */
    void start() {
        stop();
        if (history.backlog() == null) {
            history.startBacklog(history.newId(), history.offset());
        }
        attached = true;
        journal.attach(this, PropagationTarget.REPLICAS);
    }

    void stop() {
        if (attached) {
            attached = false;
            journal.detach(this);
        }
    }

    /** Adds a command that changes nothing. */
    void sendControlCommand(String... words) {
        byte[] command = CommandEncoder.command(words);
        try {
            append(command, command.length);
        } catch (OutOfMemoryError e) {
            missedChange();
        }
    }

    /** Tells whether the data is what the history says, with nothing more. */
    boolean isComplete() {
        return !missed && !journal.hasPendingWrite();
    }

    /** Tells, once, whether the history lacks a change. */
    boolean takeMissedChange() {
        boolean was = missed;
        missed = false;
        return was;
    }

    @Override
    public void append(byte[] bytes, int length) {
        if (attached && !missed) {
            history.append(bytes, 0, length);
        }
    }

    @Override
    public void missedChange() {
        missed = true;
    }

    @Override
    public long offset() {
        return history.offset();
    }
}
