package dev.aeloop.server.net.iothreads;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.Backend;
import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.HoldReason;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandListener;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.host.runtime.LocalServer;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Serving clients through I/O threads. The TLS and AOF tests cover those with threads too. */
class IoThreadsTest {
    private static final String BACKENDS = "dev.aeloop.Backend#available";
    private static final String MEGABYTE = "x".repeat(1 << 20);

    private static LocalServer start(Backend backend, String... more) throws IOException {
        var first = Stream.of("--io-threads", "3", "--event-backend", backend.toString());
        return new LocalServer(
                TimeSource.SYSTEM, Stream.concat(first, Stream.of(more)).toArray(String[]::new));
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void eachClientsRequestsRunInOrderHoweverTheyAreCut(Backend backend) throws Exception {
        var pool = Executors.newCachedThreadPool();
        try (var server = start(backend)) {
            List<Future<?>> talks = new ArrayList<>();
            for (int i = 0; i < 4; i++) {
                int seed = i;
                talks.add(pool.submit(() -> talk(server, pool, seed)));
            }
            for (Future<?> talk : talks) {
                talk.get();
            }
        } finally {
            pool.shutdown();
        }
    }

    private static void talk(LocalServer server, Executor pool, int seed) {
        var random = new Random(seed);
        var requests = new StringBuilder();
        List<String> replies = new ArrayList<>();
        int count = 0;
        for (int i = 0; i < 1500; i++) {
            switch (random.nextInt(20)) {
                case 0 -> requests.append("INCR n" + seed + "\r\n\r\n");
                case 1 -> {
                    // A piece that begins inside this value looks like requests.
                    String value =
                            RespClient.encode("INCR", "n" + seed).repeat(1 << random.nextInt(12));
                    requests.append(RespClient.encode("SET", "k", value));
                    replies.add("+OK");
                    continue;
                }
                default -> requests.append(RespClient.encode("INCR", "n" + seed));
            }
            replies.add(":" + ++count);
        }
        try (RespClient client = server.connect()) {
            pool.execute(() -> {
                for (int at = 0; at < requests.length(); ) {
                    int next =
                            requests.indexOf("*", at + 1 + random.nextInt(1 << random.nextInt(16)));
                    int end =
                            next < 0
                                    ? requests.length()
                                    : next + random.nextInt(2) * random.nextInt(9);
                    client.sendRaw(requests.substring(at, end));
                    at = end;
                    Thread.yield();
                }
            });
            assertEquals(replies, client.read(replies.size()));
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void aRequestRunsThoughItsSenderHasLeftByThen(Backend backend) throws IOException {
        try (var server = start(backend)) {
            List<RespClient> clients = Stream.generate(server::connect).limit(20).toList();
            clients.forEach(client -> client.call("PING"));
            List<Socket> probes = List.of(probe(server), probe(server));
            server.inside(unused -> {
                for (int i = 0; i < clients.size(); i++) {
                    clients.get(i).send("INCR", "n");
                    clients.get(i).halfClose();
                }
                // Requests and ends come in one tick, once each I/O thread has read past them.
                probes.forEach(IoThreadsTest::sendMoreThanBuffersHold);
            });
            for (RespClient client : clients) {
                assertThat(client.read().toString()).startsWith(":");
                assertEquals(Reply.CLOSED, client.read());
                client.close();
            }
            assertEquals("20", server.client.call("GET", "n").text());
            for (Socket probe : probes) {
                probe.close();
            }
        }
    }

    /** Returns a connection that the next I/O thread is reading. */
    private static Socket probe(LocalServer server) throws IOException {
        var socket = new Socket(Loopback.ADDRESS, server.port());
        socket.setSendBufferSize(4096);
        socket.getOutputStream().write("PING\r\n".getBytes(ISO_8859_1));
        assertEquals('+', socket.getInputStream().read());
        return socket;
    }

    private static void sendMoreThanBuffersHold(Socket probe) {
        try {
            probe.getOutputStream()
                    .write(RespClient.encode("EXISTS", MEGABYTE).getBytes(ISO_8859_1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void whatFollowsABlockedCommandWaitsAndALeaverIsForgotten(Backend backend) throws IOException {
        try (var server = start(backend);
                RespClient waiter = server.connect()) {
            try (RespClient leaver = server.connect()) {
                leaver.send("BLPOP", "list", "0");
                Await.untilEquals("1", () -> server.client.info("blocked_clients"));
            }
            Await.untilEquals("0", () -> server.client.info("blocked_clients"));
            waiter.sendRaw(
                    RespClient.encode("BLPOP", "list", "0") + RespClient.encode("LLEN", "list"));
            Await.untilEquals("1", () -> server.client.info("blocked_clients"));
            waiter.send("ECHO", "last");

            server.client.call("RPUSH", "list", "a", "b");

            assertEquals(List.of("[\"list\" \"a\"]", ":1", "\"last\""), waiter.read(3));
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void aLongScriptAnswersOthersAndKeepsItsOwnClientsOrder(Backend backend) throws IOException {
        try (var server = start(backend, "--busy-reply-threshold", "1");
                RespClient other = server.connect()) {
            server.client.sendRaw(
                    RespClient.encode("EVAL", "while true do end", "0")
                            + RespClient.encode("ECHO", "1"));
            awaitBusy(other);
            server.client.send("ECHO", "2");
            server.client.halfClose();
            try (RespClient newcomer = server.connect()) {
                assertThat(newcomer.call("GET", "k").text()).startsWith("BUSY ");
            }

            other.ok("SCRIPT", "KILL");

            assertThat(server.client.read().text()).contains("Script killed");
            assertEquals(List.of("\"1\"", "\"2\"", "closed"), server.client.read(3));
        }
    }

    @Test
    void aScriptThatOutlivesItsConnectionKeepsItsUsersRights() throws IOException {
        try (var server = start(Backend.AUTO, "--busy-reply-threshold", "1")) {
            server.client.ok("ACL", "SETUSER", "guest", "on", "nopass", "+eval", "+get", "~open");
            var orphaned =
                    whenScriptFinds(server, (unused, client) -> client.isHeld(HoldReason.CLOSING));
            try (var socket = new Socket(Loopback.ADDRESS, server.port())) {
                socket.setSoLinger(true, 0);
                // With the default user's permissions it would write, and end.
                String script =
                        "while redis.pcall('set', 'k', 'v').err do redis.call('get', 'open') end";
                String requests = "AUTH guest x\r\n" + RespClient.encode("EVAL", script, "0");
                socket.getOutputStream().write(requests.getBytes(ISO_8859_1));
                awaitBusy(server.client);
            }
            orphaned.join();

            server.client.ok("SCRIPT", "KILL");

            Await.untilEquals(":0", () -> server.client.call("EXISTS", "k").toString());
            assertEquals("1", server.client.info("connected_clients"));
        }
    }

    @Test
    void whatFollowsALongScriptIsNotHeldAgainstItsClientEvenWithNoListener() throws Exception {
        try (var server =
                        start(
                                Backend.AUTO,
                                "--busy-reply-threshold",
                                "1",
                                "--client-query-buffer-limit",
                                "1mb");
                RespClient other = server.connect()) {
            other.ok("CONFIG", "SET", "bind", "");
            var arrived =
                    whenScriptFinds(server, (core, client) -> unreadBytes(core, client) > 1000);
            server.client.send("EVAL", "while true do redis.call('get', 'k') end", "0");
            awaitBusy(other);
            String stream = RespClient.encode("SET", "k", "x".repeat(100_000)).repeat(60);
            var sending = CompletableFuture.runAsync(() -> server.client.sendRaw(stream));
            arrived.join();
            // These take as many ticks as the server would need to read past the limit.
            IntStream.range(0, 100).forEach(unused -> other.call("PING"));

            other.ok("SCRIPT", "KILL");

            assertThat(server.client.read().text()).contains("Script killed");
            assertThat(server.client.read(60)).containsOnly("+OK");
            sending.get();
        }
    }

    /** Completes when a script's command finds its client in a state. */
    private static CompletableFuture<Void> whenScriptFinds(
            LocalServer server, BiPredicate<CoreServices, Client> state) {
        var found = new CompletableFuture<Void>();
        server.inside(core ->
                core.dispatcher()
                        .addListener(
                                new CommandListener() {
                                    @Override
                                    public void started(Call call) {
                                        if (call.isScripted()
                                                && !found.isDone()
                                                && state.test(core, call.client())) {
                                            found.complete(null);
                                        }
                                    }
                                }));
        return found;
    }

    private static long unreadBytes(CoreServices core, Client client) {
        return Long.parseLong(
                core.clientInfo().describe(client).replaceFirst(".* qbuf=(\\d+) .*", "$1"));
    }

    private static void awaitBusy(RespClient other) {
        String reply = Await.poll(() -> other.call("PING").text(), text -> !text.equals("PONG"));
        assertThat(reply).startsWith("BUSY ");
    }

    @Test
    void theCommandThreadsLimitsStillDecide() throws IOException {
        try (var server =
                        start(
                                Backend.AUTO,
                                "--requirepass",
                                "pw",
                                "--client-query-buffer-limit",
                                "1mb");
                RespClient stranger = server.connect();
                RespClient hoarder = server.connect()) {
            stranger.send("ECHO", "x".repeat(20_000));
            assertThat(stranger.read().text()).endsWith("unauthenticated bulk length");

            server.client.sendRaw(
                    RespClient.encode("AUTH", "pw")
                            + RespClient.encode("SET", "k", "x".repeat(20_000))
                            + "*1\r\n!\r\n");
            assertEquals(
                    List.of("+OK", "+OK", "-ERR Protocol error: expected '$', got '!'", "closed"),
                    server.client.read(4));

            hoarder.ok("AUTH", "pw");
            hoarder.sendRaw("*2\r\n$4\r\nECHO\r\n$2000000\r\n" + MEGABYTE);
            assertEquals(Reply.CLOSED, hoarder.read());
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void onlyTheSubscriberThatDoesNotReadBreaksTheOutputLimit(Backend backend) throws IOException {
        try (var server = start(backend, "--client-output-buffer-limit", "pubsub 4mb 0 0");
                RespClient reader = server.connect();
                RespClient sleeper = server.connect()) {
            reader.call("SUBSCRIBE", "news");
            sleeper.call("SUBSCRIBE", "news");
            int published = 0;
            do {
                assertThat(++published).isLessThan(64);
                server.client.send("PUBLISH", "news", MEGABYTE);
                assertThat(reader.read().items()).hasSize(3);
                server.client.read();
            } while (server.client.info("connected_clients").equals("3"));
            assertThat(published).isGreaterThan(3);
            assertThat(reader.call("PING").items()).hasSize(2);
        }
    }

    @ParameterizedTest
    @MethodSource(BACKENDS)
    void readingStopsWhileTheCommandThreadIsBehind(Backend backend) throws IOException {
        ByteBuffer request =
                ISO_8859_1.encode(RespClient.encode("APPEND", "k", "x".repeat(50_000)));
        try (var server = start(backend);
                var socket =
                        SocketChannel.open(
                                new InetSocketAddress(Loopback.ADDRESS, server.port()))) {
            Await.untilEquals("2", () -> server.client.info("connected_clients"));
            socket.configureBlocking(false);
            var whole = new AtomicInteger();
            server.inside(unused -> whole.set(sendUntilStuck(socket, request, 2000)));

            assertThat(whole).hasValueBetween(1, 1000);
            Await.untilEquals(
                    ":" + 50_000L * whole.get(),
                    () -> server.client.call("STRLEN", "k").toString());
        }
    }

    private static int sendUntilStuck(SocketChannel socket, ByteBuffer request, int most) {
        int whole = 0;
        try {
            for (int refusals = 0; refusals < 30 && whole < most; ) {
                if (socket.write(request) == 0) {
                    refusals++;
                    LockSupport.parkNanos(1_000_000);
                } else if (!request.hasRemaining()) {
                    request.rewind();
                    whole++;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return whole;
    }

    @Test
    void idleThreadsSleepAndEndWithTheServer() throws IOException {
        List<Thread> threads;
        try (var server = start(Backend.AUTO)) {
            server.client.call("ECHO", MEGABYTE);
            threads =
                    Thread.getAllStackTraces().keySet().stream()
                            .filter(thread -> thread.getName().startsWith("aeloop-io-"))
                            .toList();
            assertThat(threads).hasSize(2);
            Await.untilEquals(
                    0L,
                    () -> {
                        long before = cpuNanos(threads);
                        LockSupport.parkNanos(150_000_000);
                        return cpuNanos(threads) - before;
                    });
        }
        assertThat(threads).noneMatch(Thread::isAlive);
    }

    private static long cpuNanos(List<Thread> threads) {
        var bean = ManagementFactory.getThreadMXBean();
        return threads.stream().mapToLong(thread -> bean.getThreadCpuTime(thread.getId())).sum();
    }
}
