package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import org.jspecify.annotations.Nullable;

/** Queues the requests of a client that is in {@link ClientFlag#MULTI}. */
public interface TransactionQueue {
    /** Queues a request and answers it, or returns false for one that runs at once. */
    boolean queue(Call call);

    /**
     * Returns, for EXEC, the size of its queue if that adds data. For any other request it is 0.
     */
    long bytesToAdd(Call call);

    /** Notes that a request was refused, and returns the error to answer it with. */
    String refused(Client client, @Nullable Command command, String error);
}
