package dev.aeloop.server.durability.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.RespClient;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills a server at random moments, and counts what the next one finds. */
class KillTest {
    private static final int ROUNDS = Integer.getInteger("aeloop.rounds", 3);
    private static final long SEED = Long.getLong("aeloop.seed", 1);
    private static final List<String> POLICIES = List.of("always", "everysec", "no");

    /** A long run also has longer rewrites and rounds, for kills to land all over them. */
    private static final int BALLAST_KEYS = ROUNDS > 3 ? 10_000 : 2000;

    private static final long MAX_ROUND_NANOS = ROUNDS > 3 ? 400_000_000 : 150_000_000;
    private static final int DEPTH = 4;
    private static final String SCRIPT =
            "redis.call('INCR', KEYS[1]) redis.call('SET', KEYS[2], ARGV[1])";

    private final List<Writer> writers =
            List.of(
                    new Writer("plain", 1, n -> "MSET plain:a %d plain:b %d\n".formatted(n, n)),
                    new Writer(
                            "multi", 4, "MULTI\nINCR multi:a\nSET multi:b %d\nEXEC\n"::formatted),
                    new Writer(
                            "script",
                            1,
                            n ->
                                    RespClient.encode(
                                            "EVAL", SCRIPT, "2", "script:a", "script:b", "" + n)));

    /** Counts in two keys at once, so that a write which is lost, halved or repeated shows. */
    private static final class Writer {
        final String name;
        final int replyCount;
        final Function<Long, String> request;
        volatile long acknowledged;

        Writer(String name, int replyCount, Function<Long, String> request) {
            this.name = name;
            this.replyCount = replyCount;
            this.request = request;
        }

        void check(RespClient client, int round) {
            List<String> pair = client.call("MGET", name + ":a", name + ":b").texts();
            String where = "%s in round %d of seed %d".formatted(name, round, SEED);
            assertThat(pair.get(1)).as(where).isEqualTo(pair.get(0));
            long found = Long.parseLong("0" + pair.get(0));
            assertThat(found).as(where).isBetween(acknowledged, acknowledged + DEPTH);
            acknowledged = found;
        }

        void writeUntilClosed(RespClient client) {
            try (client) {
                for (long sent = acknowledged; ; acknowledged++) {
                    while (sent < acknowledged + DEPTH) {
                        client.sendRaw(request.apply(++sent));
                    }
                    List<String> replies = client.read(replyCount);
                    if (replies.contains("closed")) {
                        return;
                    }
                    assertThat(replies).noneMatch(reply -> reply.startsWith("-"));
                }
            } catch (UncheckedIOException ignored) {
                // The server has been killed.
            }
        }
    }

    @Test
    void noAcknowledgedWriteIsLost(@TempDir Path dir) throws Exception {
        try (var server = new StoredServer(dir, StoredServer.ALWAYS)) {
            String fill = "for i = 1, ARGV[1] do redis.call('HSET', 'ballast:' .. i, 'f', i) end";
            server.client.call("EVAL", fill, "0", "" + BALLAST_KEYS);
            server.finish("BGREWRITEAOF");
        }
        var random = new SplittableRandom(SEED);
        int duringRewrites = 0;
        for (int round = 0; round < ROUNDS; round++) {
            String options = "--appendonly yes --save 1 1 --appendfsync " + POLICIES.get(round % 3);
            try (var server = new ForkedServer(dir, options);
                    var client = server.connect()) {
                check(client, round);
                writeAndKill(server, client, random, /* atARewritesStart= */ round % 10 == 0);
            }
            try (Stream<Path> files = Files.list(dir.resolve("appendonlydir"))) {
                duringRewrites += files.anyMatch(file -> file.toString().contains("temp-")) ? 1 : 0;
            }
        }
        try (var server = new StoredServer(dir, StoredServer.ALWAYS)) {
            check(server.client, ROUNDS);
        }
        assertThat(StoredServer.filesIn(dir.resolve("appendonlydir"))).hasSize(3);
        System.out.printf(
                "%d kills, %d during rewrites; all %d acknowledged writes were kept%n",
                ROUNDS,
                duringRewrites,
                writers.stream().mapToLong(each -> each.acknowledged).sum());
    }

    private void check(RespClient client, int round) {
        writers.forEach(writer -> writer.check(client, round));
        assertThat(client.call("KEYS", "ballast:*").items()).hasSize(BALLAST_KEYS);
    }

    private void writeAndKill(
            ForkedServer server,
            RespClient client,
            SplittableRandom random,
            boolean atARewritesStart)
            throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Future<?>> running = new ArrayList<>();
            try {
                for (Writer writer : writers) {
                    long before = writer.acknowledged;
                    RespClient connection = server.connect();
                    running.add(threads.submit(() -> writer.writeUntilClosed(connection)));
                    Await.untilEquals(true, () -> writer.acknowledged > before);
                }
                boolean rewrites = random.nextInt(4) > 0;
                long end = System.nanoTime() + random.nextLong(MAX_ROUND_NANOS);
                while (System.nanoTime() - end < 0) {
                    if (rewrites) {
                        client.call("BGREWRITEAOF");
                    }
                    LockSupport.parkNanos(random.nextLong(10_000_000));
                }
                if (atARewritesStart) {
                    client.call("BGREWRITEAOF");
                }
            } finally {
                server.kill();
            }
            for (Future<?> writer : running) {
                writer.get();
            }
        } finally {
            threads.shutdown();
        }
    }
}
