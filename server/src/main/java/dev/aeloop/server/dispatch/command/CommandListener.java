package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.dispatch.client.Client;

/** Observes commands as they run. A command that blocks starts at each retry, but finishes once. */
public interface CommandListener {
    /** Called before a command runs, including each one inside EXEC or a script. */
    default void started(Call call) {}

    /** Called after a command has run or failed, including each one inside EXEC or a script. */
    default void finished(Call call, long nanos) {}

    /**
     * Called after a request has run, blocked, or been queued or refused. No command is running.
     */
    default void answered(Client client) {}
}
