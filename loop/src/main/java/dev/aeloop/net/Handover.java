package dev.aeloop.net;

import dev.aeloop.EventLoop;
import dev.aeloop.core.Monitor;
import dev.aeloop.core.Reactor;
import dev.aeloop.transport.Transport;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;

/**
 * A socket on its way to another loop. A loop either refuses a task or runs it, if only as it
 * closes, so the socket always ends up with an owner.
 */
record Handover(
        EventLoop target,
        Transport.DetachedSocket parcel,
        SocketAddress remoteAddress,
        Consumer<Connection> handler)
        implements Runnable, Monitor.Wrapper {

    /** Returns false, having closed the socket, if the target is closed. */
    boolean send() {
        try {
            target.execute(this);
            return true;
        } catch (RejectedExecutionException e) {
            parcel.discard();
            return false;
        }
    }

    @Override
    public void run() {
        Reactor reactor = Reactor.of(target);
        try {
            int socket = reactor.transport().adopt(parcel);
            new Connection(target, socket, remoteAddress).deliverTo(handler);
        } catch (IOException e) {
            reactor.monitor().report(e);
        }
    }

    @Override
    public Object wrapped() {
        return handler;
    }
}
