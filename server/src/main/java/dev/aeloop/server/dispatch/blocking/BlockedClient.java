package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.Timer;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.storage.keyspace.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A blocked request, copied out of its client's input. */
final class BlockedClient {
    final Client client;
    final Command command;
    final Request request;
    final Type type;
    final boolean wakesWhenGone;
    final Command.Handler onTimeout;
    final List<BlockedQueue.Node> places = new ArrayList<>();
    @Nullable Timer timer;

    /** When the timer is due, by the loop's clock. */
    long dueMillis;

    BlockedClient(Call call, BlockSpec wait) {
        client = call.client();
        command = call.command();
        request = Objects.requireNonNullElse(wait.retry(), call.request()).copy();
        type = wait.type();
        wakesWhenGone = wait.wakesWhenGone();
        onTimeout = wait.onTimeout();
    }
}
