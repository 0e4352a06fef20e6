package dev.aeloop.server.dispatch.client;

import dev.aeloop.net.Connection;
import dev.aeloop.server.base.resp.ParsedOffsets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** A link that has a socket, on this thread or on another. The methods are {@link Connection}'s. */
public interface ClientLink extends Link {
    /** Takes what it can use of the input, by advancing the position. */
    interface Receiver {
        /** Is given an {@code outline} if another thread has parsed the input already. */
        void receive(ByteBuffer input, @Nullable ParsedOffsets outline);
    }

    void onData(Receiver receiver);

    void onEnd(Runnable handler);

    void onDrain(Runnable handler);

    void onClose(Runnable handler);

    Optional<IOException> failure();

    void setKeepAlive(Duration idle);

    void setHighWaterMark(int bytes);

    CompletableFuture<?> startTls(SSLEngine engine, Duration timeout);
}
