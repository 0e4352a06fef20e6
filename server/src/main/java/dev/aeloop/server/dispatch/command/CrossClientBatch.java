package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RequestParser;
import dev.aeloop.server.dispatch.client.Client;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Lone requests of several clients, copied together so that they can share one look-ahead. */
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

    /** An inline request does not fit, since its words are not in the input. */
    static boolean fits(ByteBuffer input) {
        return input.remaining() <= MAX_REQUEST_BYTES && input.get(input.position()) == '*';
    }

    /** Takes all of the input, which is that one request. */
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

    /** Closes the clients past the first so many, which would wait for their answers for ever. */
    void clear(int answeredCount) {
        for (int i = answeredCount; i < count(); i++) {
            clients.get(i).closeAfterReply();
        }
        clients.clear();
        usedBytes = 0;
    }
}
