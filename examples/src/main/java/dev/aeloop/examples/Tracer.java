package dev.aeloop.examples;

import static java.net.InetAddress.getLoopbackAddress;

import dev.aeloop.EventLoop;
import dev.aeloop.Timer;
import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;

/** An echo server that prints each phase of each tick: {@code bin/example Tracer 7000}. */
final class Tracer {
    private static final Duration QUIET_TIME = Duration.ofSeconds(1);

    private long ticks;
    private long sleepStartNanos;

    public static void main(String[] args) throws IOException {
        new Tracer().run(new InetSocketAddress(getLoopbackAddress(), Integer.parseInt(args[0])));
    }

    private void run(InetSocketAddress address) throws IOException {
        try (var loop = EventLoop.open()) {
            var listener = Listener.open(loop, address, client -> serve(loop, client));
            System.out.println("listening on " + listener.address() + " with " + loop.backend());
            loop.beforeSleep(() -> {
                System.out.println("tick " + ++ticks);
                trace("before-sleep", "replies are still held");
                sleepStartNanos = loop.nanoTime();
            });
            loop.afterSleep(() -> {
                trace("poll", "took " + (loop.nanoTime() - sleepStartNanos) / 1_000_000 + " ms");
                trace("after-sleep", "handlers come next");
            });
            loop.run();
        }
    }

    private static void serve(EventLoop loop, Connection client) {
        trace("file", "accepted " + client.remoteAddress());
        Timer quiet = loop.every(QUIET_TIME, () -> trace("timer", "the client is quiet"));
        // With a mark of 1 every reply fills the queue, so onDrain shows when it is sent.
        client.setHighWaterMark(1);
        client.onData(bytes -> {
            trace("file", "read " + bytes.remaining() + " bytes, and queued the reply");
            client.write(bytes);
            client.pauseReading();
            quiet.reset(QUIET_TIME);
            loop.execute(() -> trace("task", "queued by the read"));
        });
        client.onDrain(() -> {
            trace("flush", "sent the reply");
            client.resumeReading();
        });
        client.onEnd(() -> {
            trace("file", "the client has finished");
            client.closeAfterFlush();
        });
        client.onClose(quiet::cancel);
    }

    private static void trace(String phase, String detail) {
        System.out.println("  %-12s  %s".formatted(phase, detail));
    }
}
