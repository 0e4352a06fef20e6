package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.client.Client;
import org.jspecify.annotations.Nullable;

/** Runs requests for a client that has no socket, between other clients' commands. */
public final class InternalCaller {
    private final CommandTable commands;
    private final Dispatcher dispatcher;
    private final Client client;
    private final RespWriter reply = new RespWriter();
    private final Call call;

    public InternalCaller(CommandTable commands, Dispatcher dispatcher, Client client) {
        this.commands = commands;
        this.dispatcher = dispatcher;
        this.client = client;
        call = dispatcher.newCall(reply);
    }

    public boolean knows(Request request) {
        return commands.findByOriginalName(request) != null;
    }

    /**
     * Runs a request, and returns its reply, which is valid until the next call. A command's
     * original name works whatever {@code rename-command} says.
     */
    public RespWriter call(Request request) {
        return call(commands.findByOriginalName(request), request);
    }

    /** Runs a request whose command has already been looked up. */
    public RespWriter call(@Nullable Command command, Request request) {
        reply.clear();
        reply.setProtocol(client.protocol());
        dispatcher.dispatch(call, client, command, request);
        return reply;
    }
}
