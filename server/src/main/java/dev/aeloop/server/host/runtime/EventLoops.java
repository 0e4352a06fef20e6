package dev.aeloop.server.host.runtime;

import dev.aeloop.Backend;
import dev.aeloop.EventLoop;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;

/** Opens the loop that {@code event-backend} asks for. */
final class EventLoops {
    interface Opener {
        EventLoop open(Backend backend) throws IOException;
    }

    private EventLoops() {}

    static EventLoop open(Config config, Environment environment, Opener opener)
            throws IOException {
        try {
            Backend backend = Backend.named(config.get(Settings.EVENT_BACKEND));
            if (backend == Backend.SIMULATED) {
                throw new UnsupportedOperationException(
                        "no client could reach a simulated server; this system has "
                                + Backend.available());
            }
            if (backend == Backend.AUTO && !environment.embedded()) {
                try {
                    return polledOnce(opener.open(Backend.IO_URING));
                } catch (IOException | UnsupportedOperationException e) {
                    new Log(config, environment.log())
                            .notice("Not using io_uring: " + e.getMessage());
                }
            }
            return opener.open(backend);
        } catch (IllegalArgumentException | UnsupportedOperationException e) {
            throw new ConfigException("event-backend: " + e.getMessage(), e);
        }
    }

    /**
     * Polls once, since io_uring finishes its set-up, and can still fail, at the first poll on the
     * owning thread.
     */
    private static EventLoop polledOnce(EventLoop loop) throws IOException {
        try {
            loop.after(Duration.ZERO, () -> {}); // With nothing to wait for, a tick would not poll.
            loop.tick(EventLoop.ALL_EVENTS | EventLoop.CALL_AFTER_SLEEP);
            return loop;
        } catch (UncheckedIOException e) {
            loop.close();
            throw e.getCause();
        }
    }

    /**
     * Opens an I/O thread's loop, on the command thread's back end if it can. Rings count against
     * the limit on locked memory, so one may be refused after another was not.
     */
    static EventLoop openForIoThread(Backend backend, Config config, Log log, Opener opener)
            throws IOException {
        try {
            return opener.open(backend);
        } catch (IOException | UnsupportedOperationException e) {
            if (backend != Backend.IO_URING
                    || Backend.named(config.get(Settings.EVENT_BACKEND)) != Backend.AUTO) {
                throw new IOException("cannot start an I/O thread: " + e.getMessage(), e);
            }
            log.notice("Not using io_uring for an I/O thread: " + e.getMessage());
            return opener.open(Backend.EPOLL);
        }
    }
}
