package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RequestParser;
import dev.aeloop.server.dispatch.client.Client;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Copies of unpipelined requests from several clients, so that their keys are prefetched together.
 */
final class CrossClientBatch {
    private static final int MAX_REQUEST_BYTES = 256;

    private final byte[] bytes = new byte[RequestParser.MAX_BATCH * MAX_REQUEST_BYTES];
    private final List<Client> clients = new ArrayList<>();
    private final Command[] commands = new Command[RequestParser.MAX_BATCH];
    private final Request[] requests = new Request[RequestParser.MAX_BATCH];
    private int usedBytes;

    CrossClientBatch() {
        Arrays.setAll(requests, unused -> new Request());
    }

    /**
     * Tells whether the input is a short multibulk request. An inline command does not fit, since
     * its arguments do not point into the input.
     */
    static boolean fits(ByteBuffer input) {
        return input.remaining() <= MAX_REQUEST_BYTES && input.get(input.position()) == '*';
    }

    /** Adds a request, and consumes the input, which must hold nothing else. */
    void add(Client client, Command command, Request request, ByteBuffer input) {
        int length = input.remaining();
        commands[count()] = command;
        requests[count()].pointAtCopy(request, bytes, usedBytes - input.position());
        input.get(bytes, usedBytes, length);
        usedBytes += length;
        clients.add(client);
    }

    int count() {
        return clients.size();
    }

    boolean isFull() {
        return count() == RequestParser.MAX_BATCH;
    }

    Client client(int index) {
        return clients.get(index);
    }

    Command command(int index) {
        return commands[index];
    }

    Request request(int index) {
        return requests[index];
    }

    /**
     * Empties the batch. Closes the clients whose requests did not run, since they would wait for
     * ever.
     */
    void clear(int answeredCount) {
        for (int i = answeredCount; i < count(); i++) {
            clients.get(i).closeAfterReply();
        }
        clients.clear();
        usedBytes = 0;
    }
}
