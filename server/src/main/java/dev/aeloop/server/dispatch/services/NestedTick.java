package dev.aeloop.server.dispatch.services;

import dev.aeloop.EventLoop;

/**
 * Serves clients in the middle of long work, such as a script or loading. Redis calls this {@code
 * processEventsWhileBlocked}.
 */
public final class NestedTick {
    private static final int FLAGS =
            EventLoop.FILE_EVENTS
                    | EventLoop.DONT_WAIT
                    | EventLoop.CALL_BEFORE_SLEEP
                    | EventLoop.CALL_AFTER_SLEEP;

    private NestedTick() {}

    /** Serves the sockets that are ready, and runs both hooks. It fires no timer. */
    public static void run(EventLoop loop) {
        loop.tick(FLAGS);
    }
}
