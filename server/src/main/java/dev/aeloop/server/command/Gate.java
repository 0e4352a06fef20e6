package dev.aeloop.server.command;

import dev.aeloop.server.client.Client;
import dev.aeloop.server.client.Hold;

/** Is asked before a request of the right arity runs or is queued. */
public interface Gate {
    /**
     * Refuses the request by throwing a {@link CommandException}, or postpones it by {@linkplain
     * Client#throttle throttling} its client or holding it as {@link Hold#PAUSED}. A postponed
     * request stays in the client's input, and is checked again once the gate releases the client.
     *
     * <p>Only a request that {@link Call#mayBePostponed} has such a place to stay. Any other has to
     * pass or be refused, and the dispatcher throws if it is postponed.
     */
    void check(Call call);

    /** Is asked before a script's command runs, and can only refuse it. */
    default void checkScripted(Call call, CallingScript script) {}
}
