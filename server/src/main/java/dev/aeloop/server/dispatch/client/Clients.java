package dev.aeloop.server.dispatch.client;

import dev.aeloop.net.Connection;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.resp.Protocol;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.stats.ServerStats;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connected clients, and the limits that they live under. */
public final class Clients {
    /** With this much in unread replies, a client's commands wait until it has caught up. */
    private static final int MAX_UNREAD_OUTPUT_BYTES = 256 * 1024 * 1024;

    private static final byte[] TOO_MANY =
            RespWriter.encodeError("ERR max number of clients reached");

    private final Config config;
    private final Keyspace keyspace;
    private final Clock clock;
    private final ServerStats traffic;
    private final Log log;
    private final Map<Long, Client> byId = new LinkedHashMap<>();
    private final List<Consumer<Client>> greetings = new ArrayList<>();
    private final List<Consumer<Client>> resets = new ArrayList<>();
    private final BufferLimits limits;
    private long lastId;

    /** How many bytes each client had yet to take at the last look for idle ones. */
    private Map<Client, Long> backlogs = Map.of();

    public Clients(Config config, Keyspace keyspace, Clock clock, ServerStats traffic, Log log) {
        this.config = config;
        this.keyspace = keyspace;
        this.clock = clock;
        this.traffic = traffic;
        this.log = log;
        limits = new BufferLimits(config, clock, log, byId.values());
    }

    /** Returns a new connection's client, or else refuses the connection. */
    public @Nullable Client admit(ClientLink link) {
        if (byId.size() >= config.get(Settings.MAXCLIENTS)) {
            traffic.countRejectedConnection();
            link.write(TOO_MANY, 0, TOO_MANY.length);
            link.closeAfterFlush();
            return null;
        }
        traffic.countConnection();
        Client client = newClient(++lastId, link);
        byId.put(client.id(), client);
        link.onDrain(() -> client.release(Hold.OUTPUT_FULL));
        link.onClose(() -> forget(client, link));
        link.setKeepAlive(Duration.ofSeconds(config.get(Settings.TCP_KEEPALIVE)));
        link.setHighWaterMark(MAX_UNREAD_OUTPUT_BYTES);
        limits.limitInput(client);
        if (log.isVerbose()) {
            log.verbose("Accepted " + client);
        }
        greetings.forEach(greeting -> greeting.accept(client));
        return client;
    }

    /** Lists the link to this server's primary as a client, which no limit applies to. */
    public Client admitPrimary(Connection connection, Runnable onClose) {
        var link = new DirectLink(connection);
        Client client = newClient(++lastId, link);
        client.set(ClientFlag.REPLAYING);
        byId.put(client.id(), client);
        connection.onClose(() -> {
            forget(client, link);
            onClose.run();
        });
        return client;
    }

    /** Returns a client with no socket, which no list shows and no limit counts. */
    public Client newInternalClient() {
        return newClient(0, ClientLink.NONE);
    }

    private Client newClient(long id, ClientLink link) {
        return new Client(id, link, keyspace.database(0), traffic, limits, clock.update());
    }

    /** Returns the clients as they are now, oldest first. */
    public List<Client> all() {
        return List.copyOf(byId.values());
    }

    public int count() {
        return byId.size();
    }

    public @Nullable Client withId(long id) {
        return byId.get(id);
    }

    /** Adds what a feature does with a new client, before its first request. */
    public void onConnect(Consumer<Client> greeting) {
        greetings.add(greeting);
    }

    /** Adds what a feature does to forget a client, at RESET and when it closes. */
    public void onResetOrClose(Consumer<Client> reset) {
        resets.add(reset);
    }

    /** Puts a client back as it was when it connected. */
    public void reset(Client client) {
        resets.forEach(reset -> reset.accept(client));
        Stream.of(ClientFlag.values()).forEach(client::clear);
        client.select(keyspace.database(0));
        client.setProtocol(Protocol.RESP2);
        client.setName("");
    }

    /** Closes the clients that have been idle for longer than {@code timeout} allows. */
    public void closeIdle() {
        int timeoutSeconds = config.get(Settings.TIMEOUT);
        Map<Client, Long> previous = backlogs;
        backlogs = new HashMap<>();
        for (Client client : timeoutSeconds == 0 ? List.<Client>of() : all()) {
            long backlog = client.link().queuedBytes();
            if (backlog != previous.getOrDefault(client, 0L)) {
                client.markActive(clock.nanos());
            }
            if (backlog > 0) {
                backlogs.put(client, backlog);
            }
            boolean listens =
                    client.isWaiting()
                            || Stream.of(
                                            ClientFlag.SUBSCRIBED,
                                            ClientFlag.MONITOR,
                                            ClientFlag.REPLICA,
                                            ClientFlag.REPLAYING)
                                    .anyMatch(client::is);
            if (!listens && clock.secondsSince(client.activeNanos()) >= timeoutSeconds) {
                log.verbose("Closing idle " + client);
                client.close();
            }
        }
    }

    /**
     * Is told that a client was sent a message. Holding its commands, which bounds replies, would
     * not stop those.
     */
    public void checkLag(Client client) {
        limits.checkLag(client);
    }

    public BufferLimits limits() {
        return limits;
    }

    private void forget(Client client, ClientLink link) {
        byId.remove(client.id());
        long inputBytes = link.unreadBytes() + client.memory().transactionBytes();
        if (!client.isDropped() && inputBytes > config.get(Settings.CLIENT_QUERY_BUFFER_LIMIT)) {
            log.warning("Closed " + client + ": its input broke client-query-buffer-limit");
        }
        client.drop();
        limits.forget(client);
        // A script that outlives its connection has to keep its user's rights, and no others.
        client.whenServed(() -> resets.forEach(reset -> reset.accept(client)));
        if (log.isVerbose()) {
            String cause = link.failure().map(e -> ": " + e.getMessage()).orElse("");
            log.verbose("Closed " + client + cause);
        }
    }
}
