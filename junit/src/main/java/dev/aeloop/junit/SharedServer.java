package dev.aeloop.junit;

import dev.aeloop.server.Server;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The server that all tests of a run share. It is replaced, on the same port, only when the
 * directives change or it cannot be reset.
 */
@SuppressWarnings("deprecation") // Before 5.13, JUnit closes only a CloseableResource.
final class SharedServer implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    private static final String HOST = "aeloop.host";
    private static final String PORT = "aeloop.port";
    private static final String URI = "aeloop.uri";

    private final Set<Server> issued = Collections.newSetFromMap(new WeakHashMap<>());
    private @Nullable Server server;
    private List<String> directives = List.of();
    private int port;

    /** Returns the current server, unchanged, if it has these directives. Otherwise replaces it. */
    synchronized Server with(List<String> wanted) {
        if (server != null && directives.equals(wanted)) {
            return server;
        }
        stop();
        Server started = start(wanted);
        server = started;
        directives = wanted;
        port = port == 0 ? started.port() : port;
        issued.add(started);
        System.setProperty(HOST, started.host());
        System.setProperty(PORT, String.valueOf(started.port()));
        System.setProperty(URI, started.uri());
        return started;
    }

    /** Resets the server, or discards it if a test has left it closed, stopped or busy. */
    synchronized void clean() {
        try {
            if (server != null) {
                server.reset();
            }
        } catch (IllegalStateException e) {
            stop();
        }
    }

    /** Tells whether a server was started by this class, and not by a test. */
    synchronized boolean hasIssued(@Nullable Object candidate) {
        return issued.contains(candidate);
    }

    @Override
    public synchronized void close() {
        List.of(HOST, PORT, URI).forEach(System::clearProperty);
        stop();
    }

    private Server start(List<String> lines) {
        Server.Builder builder = Server.builder().directive("port", String.valueOf(port));
        // Otherwise "dir" would turn on save points, and each reset would empty the snapshot there.
        builder.directive("save", "");
        lines.forEach(builder::directive);
        return builder.start();
    }

    private void stop() {
        Server old = server;
        server = null;
        if (old != null) {
            old.close();
        }
    }
}
