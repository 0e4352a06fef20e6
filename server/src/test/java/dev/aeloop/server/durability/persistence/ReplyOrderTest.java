package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.durability.persistence.StoredServer.ALWAYS;
import static dev.aeloop.server.durability.persistence.WatchedDisk.INCR_FILE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.Backend;
import dev.aeloop.server.durability.persistence.WatchedDisk.Kind;
import dev.aeloop.server.durability.persistence.WatchedDisk.Operation;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** When the AOF is fsynced, and that under {@code always} replies wait for it. */
class ReplyOrderTest {
    private static final int LARGE_BYTES = 8 << 20;

    @TempDir Path dir;

    static List<Backend> backEnds() {
        return Backend.available();
    }

    /**
     * Acts inside each sync, where the loop stands still. It empties the socket and sends the next
     * write, so the next tick finds the socket both readable and writable.
     */
    private static final class SlowReader implements WatchedDisk.Watcher {
        private static final int REPLY_BYTES = ("$" + LARGE_BYTES).length() + LARGE_BYTES + 4;

        final CompletableFuture<Void> done = new CompletableFuture<>();
        final SocketChannel socket;
        private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        private long received;
        private long allowed;
        private int largeReplies;
        int syncsWithBacklog;

        SlowReader(SocketChannel socket) {
            this.socket = socket;
        }

        @Override
        public void see(Operation operation) throws IOException {
            if (!operation.is(Kind.SYNC, INCR_FILE) || done.isDone()) {
                return;
            }
            for (int count; (count = socket.read(buffer.clear())) > 0; ) {
                received += count;
            }
            if (received > allowed) {
                done.completeExceptionally(new AssertionError("a reply left before its sync"));
                return;
            }
            boolean hasBacklog = received < allowed;
            syncsWithBacklog += hasBacklog ? 1 : 0;
            allowed += "+OK\r\n".length();
            if (hasBacklog) {
                send("SET k v\n");
            } else if (largeReplies++ < 3) {
                allowed += REPLY_BYTES;
                send("GET large\nSET k v\n");
            } else {
                done.complete(null);
            }
        }

        void send(String text) throws IOException {
            socket.write(ISO_8859_1.encode(text));
        }
    }

    @ParameterizedTest
    @MethodSource("backEnds")
    void aReplyDoesNotLeaveWithAnEarlierOneThatWaitedForTheSocket(Backend backend)
            throws IOException {
        try (var server = new StoredServer(dir, ALWAYS + " --event-backend " + backend);
                var socket = SocketChannel.open()) {
            server.call("SETRANGE large " + (LARGE_BYTES - 1) + " x");
            socket.setOption(StandardSocketOptions.SO_RCVBUF, 256 * 1024);
            socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            socket.connect(new InetSocketAddress(Loopback.ADDRESS, server.thread.engine().port()));
            socket.configureBlocking(false);
            var reader = new SlowReader(socket);
            server.disk.before = reader;

            reader.send("SET k v\n");

            reader.done.join();
            assertThat(reader.syncsWithBacklog).isGreaterThan(3);
        }
    }

    @ParameterizedTest
    @MethodSource("backEnds")
    void oneSyncServesAllOfATicksWritersAndNoneIsAnsweredWithoutIt(Backend backend)
            throws IOException {
        try (var server = new StoredServer(dir, ALWAYS + " --event-backend " + backend)) {
            List<String> requests =
                    List.of(
                            "SET k v\n",
                            "INCR n\nINCR n\n",
                            "MULTI\nSET k v\nEXEC\n",
                            "EVAL \"redis.call('SET', 'k', 'v')\" 0\n",
                            "SET k v\nQUIT\n",
                            "RPUSH list a\n");
            List<RespClient> writers = Stream.generate(server::connect).limit(24).toList();
            writers.forEach(writer -> writer.call("PING"));
            RespClient blocked = server.connect();
            blocked.send("BLPOP", "list", "0");
            server.awaitInfo("blocked_clients", "1");
            var syncs = new AtomicInteger();
            server.disk.before =
                    operation -> {
                        if (operation.is(Kind.SYNC, INCR_FILE) && syncs.incrementAndGet() > 1) {
                            throw new IOException("Input/output error");
                        }
                        for (int i = 0; operation.is(Kind.SYNC, INCR_FILE) && i < 24; i++) {
                            writers.get(i).sendRaw(requests.get(i % requests.size()));
                        }
                    };
            server.disk.after =
                    operation -> {
                        if (operation.is(Kind.OPEN, "temp-.*")) {
                            server.disk.mend();
                        }
                    };

            server.client.ok("SET", "first", "v");

            // A writer outside the second sync would have had a reply, if only MISCONF.
            assertThat(writers).allMatch(writer -> writer.read().equals(Reply.CLOSED));
            assertThat(blocked.read()).isEqualTo(Reply.CLOSED);
            assertThat(syncs).hasValue(2);
        }
    }

    @ParameterizedTest
    @MethodSource("backEnds")
    void ioThreadsGetNeitherAReplyNorAPushBeforeItsSync(Backend backend) throws IOException {
        try (var server =
                        new StoredServer(
                                dir, ALWAYS + " --io-threads 3 --event-backend " + backend);
                var socket = SocketChannel.open();
                var firstProbe = probe(server);
                var secondProbe = probe(server)) {
            socket.connect(new InetSocketAddress(Loopback.ADDRESS, server.thread.engine().port()));
            socket.write(ISO_8859_1.encode("SUBSCRIBE news\n"));
            var buffer = ByteBuffer.allocate(100);
            socket.read(buffer);
            socket.configureBlocking(false);
            var pushedEarly = new CompletableFuture<Integer>();
            server.disk.before =
                    operation -> {
                        if (operation.is(Kind.SYNC, INCR_FILE) && !pushedEarly.isDone()) {
                            awaitTicks(firstProbe);
                            awaitTicks(secondProbe);
                            pushedEarly.complete(socket.read(buffer.clear()));
                            throw new IOException("Input/output error");
                        }
                    };

            server.client.sendRaw("MULTI\nSET k v\nPUBLISH news k\nEXEC\n");

            assertThat(server.client.read()).isEqualTo(Reply.CLOSED);
            assertThat(pushedEarly.join()).isZero();
        }
    }

    /** Returns a connection that the next I/O thread is reading. */
    private static Socket probe(StoredServer server) throws IOException {
        var socket = new Socket(Loopback.ADDRESS, server.thread.engine().port());
        socket.setSendBufferSize(4096);
        socket.getOutputStream().write("PING\r\n".getBytes(ISO_8859_1));
        assertThat(socket.getInputStream().read()).isEqualTo('+');
        return socket;
    }

    /**
     * Sends more than the sockets' buffers hold. The probe's I/O thread needs several ticks to read
     * that, in which it writes whatever it had been given.
     */
    private static void awaitTicks(Socket probe) throws IOException {
        String request = RespClient.encode("EXISTS", "x".repeat(2 << 20));
        probe.getOutputStream().write(request.getBytes(ISO_8859_1));
    }

    @Test
    void everysecSyncsOnceASecondAndNoReplyWaitsForIt() throws IOException {
        try (var server = new StoredServer(dir, StoredServer.EVERYSEC)) {
            var syncs = new AtomicInteger();
            var release = new CompletableFuture<Void>();
            server.disk.before =
                    operation -> {
                        if (operation.is(Kind.SYNC, INCR_FILE)) {
                            syncs.incrementAndGet();
                            release.join();
                        }
                    };
            try {
                server.call("SET k early");
                server.time.advanceMillis(999);
                server.awaitCron();
                assertThat(syncs).hasValue(0);

                server.time.advanceMillis(1);
                Await.untilEquals(1, syncs::get);
                server.call("SET k late");
                assertThat(StoredServer.filesIn(dir).values()).anyMatch(f -> f.contains("late"));
            } finally {
                release.complete(null);
            }
            server.time.advanceMillis(1000);
            Await.untilEquals(2, syncs::get);
        }
    }

    @Test
    void withNoPolicyOnlyStoppingSyncs() throws IOException {
        var syncs = new AtomicInteger();
        try (var server = new StoredServer(dir, "--appendonly yes --appendfsync no")) {
            server.disk.before = each -> syncs.addAndGet(each.is(Kind.SYNC, INCR_FILE) ? 1 : 0);
            server.call("SET k v");
            server.time.advanceMillis(5000);
            server.awaitCron();
            assertThat(syncs).hasValue(0);
        }
        assertThat(syncs).hasValue(1);
    }
}
