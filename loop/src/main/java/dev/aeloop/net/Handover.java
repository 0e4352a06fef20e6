package dev.aeloop.net;

import dev.aeloop.EventLoop;
import dev.aeloop.core.HandlerMonitor;
import dev.aeloop.core.LoopContext;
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
        implements Runnable, HandlerMonitor.Wrapper {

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
        LoopContext context = target.context();
        try {
            int socket = context.transport().adopt(detachedSocket);
            new Connection(target, socket, remoteAddress).deliverTo(handler);
        } catch (IOException e) {
            context.monitor().report(e);
        }
    }

    @Override
    public Object wrapped() {
        return handler;
    }
}
