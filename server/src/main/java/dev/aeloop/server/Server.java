package dev.aeloop.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.CommandLine;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.host.embed.EmbeddedServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A Redis 7.2-compatible server that runs on a thread of its own, until it is closed or a client
 * sends SHUTDOWN. Any number can run in one JVM, and any thread may use this class.
 *
 * {@snippet :
 * try (Server server = Server.start();
 *         Jedis jedis = new Jedis(server.host(), server.port())) {
 *     jedis.setex("greeting", 60, "hello");
 *     server.advanceTime(Duration.ofMinutes(2));
 *     assert server.call("GET", "greeting").isNull();
 * }
 * }
 *
 * <p>It needs no JVM flag, and touches no file unless a directive asks for one. Given {@code dir}
 * or {@code dbfilename}, it loads that snapshot and saves it as Redis does, unless told {@code save
 * ""}. It never exits the JVM or handles a signal, but its thread keeps the JVM alive until it
 * stops. It logs to the {@link System.Logger} {@code dev.aeloop.server}, where only trouble is at
 * INFO or above.
 *
 * <p>Methods that wait for the server go on waiting if their thread is interrupted, and leave it
 * interrupted. Once the server is closed, they throw an {@link IllegalStateException}.
 */
public final class Server implements AutoCloseable {
    private final EmbeddedServer instance;

    private Server(EmbeddedServer instance) {
        this.instance = instance;
    }

    /**
     * Starts a server on a free port of 127.0.0.1.
     *
     * @return the server, which is listening
     * @throws UncheckedIOException if it cannot listen
     */
    public static Server start() {
        return builder().start();
    }

    /** {@return a builder, for a server that differs from the one of {@link #start}} */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * {@return the address at which this machine reaches it} That is {@code 127.0.0.1}, unless
     * {@code bind} leaves that out.
     */
    public String host() {
        return instance.host();
    }

    /** {@return the TCP port on which it listens; that of TLS, if it has no other} */
    public int port() {
        return instance.port();
    }

    /** {@return its address as clients take it: {@code redis://127.0.0.1:40123}} */
    public String uri() {
        String scheme = instance.isTlsOnly() ? "rediss://" : "redis://";
        return scheme + (host().contains(":") ? "[" + host() + "]" : host()) + ":" + port();
    }

    /**
     * Runs a command with no socket.
     *
     * <p>All callers share one connection, with its selected database and any open transaction. It
     * has every right, and is in no list of clients. Neither a {@link Fault} nor CLIENT PAUSE stops
     * it, but a write is refused while FAILOVER or SHUTDOWN waits for replicas. A blocking command
     * answers at once, as it does in a transaction. While a script is past {@code
     * busy-reply-threshold}, the answer is BUSY, and SCRIPT KILL works. Commands that make sense
     * only on a socket are refused: SUBSCRIBE and its kin, MONITOR, HELLO, AUTH, QUIT, CLIENT
     * REPLY, CLIENT TRACKING and those of a replica's link.
     *
     * <p>When this returns, a write is as durable as {@code appendfsync} asks, and the clients that
     * it wakes or notifies have been written to.
     *
     * @param command the name and the arguments, one word each, which are encoded as UTF-8
     * @return the reply, which for SHUTDOWN is null
     * @throws ReplyException if the reply is an error
     * @throws IllegalArgumentException if there is no word
     * @throws IllegalStateException if the server is not running
     */
    public Reply call(String... command) {
        return call(Stream.of(command).map(word -> word.getBytes(UTF_8)).toArray(byte[][]::new));
    }

    /**
     * Is {@link #call(String...)} for words that are not text.
     *
     * @param command the name and the arguments, which must not change during the call
     * @return the reply
     */
    public Reply call(byte[]... command) {
        if (command.length == 0) {
            throw new IllegalArgumentException("a command needs a name");
        }
        return ReplyConverter.parse(instance.call(List.of(command))).orThrow();
    }

    /**
     * Puts the server's date forward. Time runs on normally from there.
     *
     * <p>When this returns, the keys that fell due are gone, and their events and invalidations
     * have been written to the clients. So have the replies to blocking commands whose time-outs
     * fell due. TIME, the IDs of streams and the idle times of keys and consumers follow the date.
     * Whatever is about real time does not: {@code timeout}, CLIENT PAUSE, save points, the uptime
     * and {@linkplain Fault#delay delays}. Under CLIENT PAUSE, due keys are hidden at once, but go
     * only when it ends.
     *
     * @param time how far to go
     * @throws IllegalArgumentException if that is negative, or makes more than 100 years in all
     * @throws IllegalStateException if a script is past {@code busy-reply-threshold}
     */
    public void advanceTime(Duration time) {
        instance.advanceTime(requireNonNull(time, "time"));
    }

    /**
     * Has a command go wrong from now on. A request meets only the oldest fault that names it, so
     * faults with {@linkplain Fault#times counts} take turns.
     *
     * @param fault what goes wrong
     * @throws IllegalArgumentException if the server has no command of that name
     */
    public void inject(Fault fault) {
        instance.inject(fault.rule);
    }

    /** Ends all faults, and lets the requests that are being delayed run. */
    public void clearFaults() {
        instance.clearFaults();
    }

    /**
     * Stops the server, and starts it again on the same port.
     *
     * <p>Keys, their deadlines and functions are kept, by way of a copy on the heap; and so are the
     * advanced time and the faults. Connections, cached scripts, statistics and the changes of
     * CONFIG SET and ACL SETUSER go, as in a real restart. No file is written, unless directives
     * ask for one; with {@code appendonly yes}, the data comes back from the AOF. It waits for
     * lagging replicas as {@link #close} does, and always for a script that has written.
     *
     * <p>This also starts a server that SHUTDOWN or a failed restart has left stopped.
     *
     * @throws UncheckedIOException if it cannot listen or load again, and so stays stopped; or if
     *     it runs again, but could not write the files that its directives ask for
     * @throws IllegalStateException if another restart is under way
     */
    public void restart() {
        restart(() -> {});
    }

    /**
     * Is {@link #restart()} with something to do while connections are refused.
     *
     * @param whileDown runs on this thread. It may advance the time and change the faults, but not
     *     call. If it throws, the server starts all the same, and the exception is passed on.
     * @throws UncheckedIOException as for {@link #restart()}
     */
    public void restart(Runnable whileDown) {
        try {
            instance.restart(requireNonNull(whileDown, "whileDown"));
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    /**
     * Cleans the server for another test, and leaves its clients connected.
     *
     * <p>Keys, functions, cached scripts, faults, statistics and any pause go, and a FAILOVER under
     * way is aborted. The settings, the users and the role in replication return to those of the
     * directives, the date to the system's, and the connection of {@link #call} to its first state.
     * Other connections keep theirs, subscriptions included; but those of a user who goes are
     * closed. As with FLUSHALL, a server that has save points empties its snapshot too.
     *
     * @throws IllegalStateException if the server is not running, or a script is past {@code
     *     busy-reply-threshold}
     */
    public void reset() {
        instance.reset();
    }

    /**
     * Stops the server, and waits until its threads, ports and memory are released. Closing twice
     * is harmless.
     *
     * <p>As SHUTDOWN does, it first waits up to {@code shutdown-timeout} for lagging replicas, and
     * saves if there are save points. If there is anything to save, it also waits for a script that
     * has written, however long that runs; a client's SHUTDOWN NOSAVE ends the wait.
     *
     * @throws UncheckedIOException if its directives ask for the data to be saved, and that failed
     */
    @Override
    public void close() {
        Optional<IOException> failure = instance.close();
        if (failure.isPresent()) {
            throw new UncheckedIOException("the data could not be saved", failure.get());
        }
    }

    /** Collects directives. It may start several servers, but is for one thread at a time. */
    public static final class Builder {
        private record Directive(String line, List<String> values) {}

        private final List<Directive> directives = new ArrayList<>();

        private Builder() {
            directive("bind", "127.0.0.1");
            directive("port", "0");
        }

        /**
         * Adds a line of {@code redis.conf}, such as {@code directive("maxmemory 10mb")} or {@code
         * directive("dir", folder.toString())}; {@code include} reads a whole file. Here, {@code
         * port 0} means any free port, or none beside a {@code tls-port}, which may be 0 too.
         *
         * @param line the line or its beginning, which is quoted as in the file
         * @param values further words, which are taken as they are
         * @return this builder
         */
        public Builder directive(String line, String... values) {
            directives.add(new Directive(requireNonNull(line, "line"), List.of(values)));
            return this;
        }

        /**
         * Starts a server.
         *
         * @return the server, which is listening
         * @throws IllegalArgumentException if a directive is unknown or has a bad value
         * @throws UncheckedIOException if it cannot listen, or cannot load its files
         */
        public Server start() {
            List<Directive> given = List.copyOf(directives);
            try {
                return new Server(new EmbeddedServer(() -> configOf(given)));
            } catch (ConfigException e) {
                throw new IllegalArgumentException(e.getMessage(), e);
            } catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
        }

        private static Config configOf(List<Directive> directives) {
            var config = new Config();
            for (Directive directive : directives) {
                CommandLine.apply(config, directive.line, directive.values);
            }
            return config;
        }
    }
}
