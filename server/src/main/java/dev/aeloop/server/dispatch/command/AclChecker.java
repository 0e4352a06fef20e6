package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.client.Client;

/**
 * Knows what each user may do. It is asked before any {@link CommandCheck}, and unlike one is never
 * asked about a trusted client.
 */
public interface AclChecker {
    /** Refuses a command, just before it runs or is queued, with a {@link CommandException}. */
    void check(Call call);

    /** Tells whether the client has the right to make a request, and records nothing. */
    boolean permits(Client client, Command command, Request request);

    boolean hasUser(String name);
}
