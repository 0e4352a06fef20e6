package dev.aeloop.server.durability.replication;

import dev.aeloop.server.dispatch.propagation.Audience;
import dev.aeloop.server.dispatch.propagation.Journal;

/** Adds a primary's own changes to its history. */
final class Recorder implements Journal.Sink {
    private final Journal journal;
    private final History history;
    private boolean recording;
    private boolean missed;

    Recorder(Journal journal, History history) {
        this.journal = journal;
        this.history = history;
    }

    /** Starts, or starts again so that the next command follows a SELECT. */
    void start() {
        stop();
        if (history.backlog() == null) {
            history.restart(history.newId(), history.offset());
        }
        recording = true;
        journal.attach(this, Audience.REPLICAS);
    }

    void stop() {
        if (recording) {
            recording = false;
            journal.detach(this);
        }
    }

    /** Adds a command that changes nothing. */
    void signal(String... words) {
        byte[] command = Wire.command(words);
        try {
            append(command, command.length);
        } catch (OutOfMemoryError e) {
            missedChange();
        }
    }

    /** Tells whether the data is what the history says, with nothing more. */
    boolean isComplete() {
        return !missed && !journal.hasUnendedWrite();
    }

    /** Tells, once, whether the history lacks a change. */
    boolean takeMissed() {
        boolean was = missed;
        missed = false;
        return was;
    }

    @Override
    public void append(byte[] bytes, int length) {
        if (recording && !missed) {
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
