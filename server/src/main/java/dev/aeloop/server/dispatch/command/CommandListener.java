package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.dispatch.client.Client;

/** Hears of the commands that run. One that blocks starts at each try, and finishes once. */
public interface CommandListener {
    /** Is also called for each command inside EXEC. */
    default void started(Call call) {}

    /** Is also called for each command inside EXEC, and for a command that failed. */
    default void finished(Call call, long nanos) {}

    /** A request has run, blocked, or been queued or refused. No command is running now. */
    default void answered(Client client) {}
}
