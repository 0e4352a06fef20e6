package dev.aeloop.libraries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Server;
import io.lettuce.core.RedisURI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;

/** A server on a free port, with a connection that sees it from behind a library's back. */
final class EmbeddedServer implements AutoCloseable {
    static final String HOST = "127.0.0.1";

    private final List<Runnable> stops = new ArrayList<>();
    private final Server server = Server.start();
    private final Jedis observer;

    EmbeddedServer() {
        observer = adopt(new Jedis(hostAndPort(), jedisConfig().resp2().build()), Jedis::close);
    }

    static DefaultJedisClientConfig.Builder jedisConfig() {
        return DefaultJedisClientConfig.builder().timeoutMillis(Patience.MILLIS);
    }

    int port() {
        return server.port();
    }

    HostAndPort hostAndPort() {
        return new HostAndPort(HOST, port());
    }

    RedisURI.Builder uri() {
        return RedisURI.Builder.redis(HOST, port());
    }

    Jedis observer() {
        return observer;
    }

    /** Stops the client before the server, so that it never reconnects to a port that is gone. */
    <T> T adopt(T client, Consumer<T> stop) {
        stops.add(() -> stop.accept(client));
        return client;
    }

    /** Waits until one client is in a blocking command. */
    void awaitBlockedClient() {
        Patience.eventually(() ->
                assertThat(observer.info("clients")).containsPattern("(?m)^blocked_clients:1$"));
    }

    @Override
    public void close() {
        try (server) {
            Collections.reverse(stops);
            stops.forEach(Runnable::run);
            stops.clear();
        }
    }
}
