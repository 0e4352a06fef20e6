package dev.aeloop.core;

import dev.aeloop.poll.Poller;
import dev.aeloop.transport.Transport;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A loop's back end, and the parts built directly on it. */
public final class Reactor {
    /** Something that the loop opened, and closes with itself. Closing it calls {@link #forget}. */
    public interface Resource {
        void close();
    }

    public final Poller poller;
    public final Transport transport;
    public final Owner owner;
    public final FileEvents files;
    public final Counters meter = new Counters();
    public final Monitor monitor;
    public final FlushQueue flushQueue = new FlushQueue();
    public final ChunkPool chunks = new ChunkPool();
    public final Offers offers = new Offers();
    public final HandshakeTasks errands = new HandshakeTasks();

    private final Set<Resource> resources = new LinkedHashSet<>();
    private int socketCount;

    /** No logger, since one opens files on first use, and the error may be that nothing can. */
    private Consumer<Exception> errorHandler = Exception::printStackTrace;

    private boolean closed;

    public Reactor(Poller poller, Transport transport) {
        this.poller = poller;
        this.transport = transport;
        owner = new Owner(!transport.hasRawDescriptors());
        monitor = new Monitor(poller, meter);
        files = new FileEvents(poller, monitor, this::report);
    }

    /** Fails unless the calling thread may start something new on this loop. */
    public void checkUsable() {
        owner.check();
        if (closed) {
            throw new IllegalStateException("the loop is closed");
        }
    }

    public boolean isClosed() {
        return closed;
    }

    public void keep(Resource resource) {
        resources.add(resource);
    }

    public void forget(Resource resource) {
        resources.remove(resource);
    }

    /** Keeps a listener or a connection, which makes ticks poll even while it is not watched. */
    public void keepSocket(Resource socket) {
        keep(socket);
        socketCount++;
    }

    public void forgetSocket(Resource socket) {
        forget(socket);
        socketCount--;
    }

    public boolean hasDescriptors() {
        return socketCount > 0 || files.hasWatched();
    }

    public void onError(Consumer<Exception> handler) {
        errorHandler = handler;
    }

    public void report(Exception failure) {
        errorHandler.accept(failure);
    }

    /** Runs a user's callback, whose exception must not end the tick. Kotlin's may be checked. */
    public void guard(String role, Runnable callback, @Nullable Object subject) {
        try {
            monitor.run(role, callback, subject);
        } catch (Exception e) {
            report(e);
        }
    }

    /** Closes every resource, also if a handler throws, and then the back end. */
    public void close() {
        closed = true;
        try {
            while (!resources.isEmpty()) {
                Resource oldest = resources.iterator().next();
                resources.remove(oldest);
                oldest.close();
            }
        } finally {
            if (resources.isEmpty()) {
                transport.close();
                poller.close();
            } else {
                close();
            }
        }
    }
}
