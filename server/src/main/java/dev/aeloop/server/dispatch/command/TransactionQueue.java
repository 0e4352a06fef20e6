package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.dispatch.client.Client;
import org.jspecify.annotations.Nullable;

/** Queues the requests of a client that is in {@link ClientFlag#MULTI}. */
public interface TransactionQueue {
    /** Queues a request and answers it, or returns false for one that runs at once. */
    boolean queue(Call call);

    /** Notes that a request was refused, and returns the error to answer it with. */
    String refused(Client client, @Nullable Command command, String error);
}
