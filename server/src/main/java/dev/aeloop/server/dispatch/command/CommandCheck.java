package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.HoldReason;

/** One feature's check, at one {@link CheckStage}, before a request runs or is queued. */
public interface CommandCheck {
    /**
     * Refuses the request by throwing a {@link CommandException}, or postpones it by {@linkplain
     * Client#throttle throttling} its client or holding it as {@link HoldReason#PAUSED}. A
     * postponed request stays in the client's input, and goes through all checks again once the
     * client is released.
     *
     * <p>Only a request that {@link Call#mayBePostponed} can stay there; the dispatcher throws if
     * another is postponed. A blocked request that {@linkplain Call#isRetry has woken} can instead
     * be {@linkplain Call#markBlocked left blocked}.
     */
    void check(Call call);

    /** Checks a script's command, which can only be refused. */
    default void checkScripted(Call call, CallingScript script) {}
}
