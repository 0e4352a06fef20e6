package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.client.Client;

/**
 * Checks requests against the ACL. It runs before any {@link CheckStage}, and is skipped for an
 * unrestricted client.
 */
public interface AclChecker {
    /** Throws a {@link CommandException} if the client may not run or queue the command. */
    void check(Call call);

    /** Tells whether the client may make a request, without adding to the ACL log. */
    boolean permits(Client client, Command command, Request request);

    boolean hasUser(String name);
}
