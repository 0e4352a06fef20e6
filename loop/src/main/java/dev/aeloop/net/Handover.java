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
 * The task that moves a socket to another loop. A loop either rejects a task or runs it, at the
 * latest when it closes, so the socket never leaks.
 */
record Handover(
        EventLoop target,
        Transport.DetachedSocket detachedSocket,
        SocketAddress remoteAddress,
        Consumer<Connection> handler)
        implements Runnable, Monitor.Wrapper {

    /** Returns false, having closed the socket, if the target is closed. */
    boolean send() {
        try {
            target.execute(this);
            return true;
        } catch (RejectedExecutionException e) {
            detachedSocket.discard();
            return false;
        }
    }

    @Override
    public void run() {
        Reactor reactor = target.reactor();
        try {
            int socket = reactor.transport().adopt(detachedSocket);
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
