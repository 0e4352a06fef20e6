package dev.aeloop.server.durability.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.testing.RespClient;
import dev.aeloop.server.wire.commands.Grammar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A background snapshot holds the data as it was at its beginning, whatever happens meanwhile. */
class PointInTimeTest {
    private static final long SEED = Long.getLong("aeloop.seed", 1);
    private static final int ROUNDS = Integer.getInteger("aeloop.rounds", 6);
    private static final int STEPS_BEFORE = 500;
    private static final int BATCHES = 6;
    private static final int STEPS_PER_BATCH = 50;
    private static final List<String> UPHEAVALS =
            List.of(
                    "FLUSHDB",
                    "SWAPDB 0 1",
                    "SWAPDB 0 15",
                    "SWAPDB 1 7",
                    "RENAME a b",
                    "RENAME ballast0 c",
                    "MOVE b 1",
                    "MOVE ballast1 15");

    private final Random random = new Random(SEED);
    private final StringBuilder requests = new StringBuilder();
    private int requestCount;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whileEveryFamilyWrites(boolean tinyPages, @TempDir Path dir) throws IOException {
        var grammar = new Grammar("grammar", random);
        try (var server =
                new SavingServer(dir, tinyPages ? NativeMemory.tiny() : new NativeMemory())) {
            RespClient mover = server.connect();
            for (int round = 0; round < ROUNDS; round++) {
                IntStream.range(0, STEPS_BEFORE).forEach(unused -> add(grammar.next().words()));
                send(server.client);
                prepare(server, round);
                mover.send("BLMOVE", "queue", "done", "LEFT", "RIGHT", "0");
                server.awaitWaitingClients(1);

                server.expectPresentData();
                server.disk.pause();
                // In one piece with the first batch, which thus comes before the walk's first step.
                add(List.of("BGSAVE"));
                add(List.of("RPUSH", "queue", "job"));
                for (int batch = 0; batch < BATCHES; batch++) {
                    IntStream.range(0, STEPS_PER_BATCH).forEach(unused -> addDisguised(grammar));
                    send(server.client);
                    server.time.advanceMillis(10);
                    server.disk.allow(random.nextInt(3));
                }
                assertThat(mover.read().text()).isEqualTo("job");
                server.finishAndCheck();
                assertThat(server.info("rdb_saves")).isEqualTo(String.valueOf(round + 1));
                if (round % 3 != 0) {
                    server.run("FLUSHALL");
                }
            }
        }
    }

    /** The walk stalls nowhere, among small entries, or within a large one. */
    private static void prepare(SavingServer server, int round) {
        server.run("SELECT 0", "RPUSH done earlier", "CONFIG SET rdbcompression no");
        server.run(
                IntStream.range(0, 20)
                        .mapToObj(i -> "SET brief%d v PX %d".formatted(i, 1 + 3 * i))
                        .toList());
        switch (round % 3) {
            case 0 -> server.run("CONFIG SET rdbcompression yes");
            case 1 -> server.addBallast(100);
            default -> server.run("SETRANGE ballast 3000000 x");
        }
    }

    private void addDisguised(Grammar grammar) {
        switch (random.nextInt(100) == 0 ? -1 : random.nextInt(8)) {
            case -1 -> add(List.of(UPHEAVALS.get(random.nextInt(UPHEAVALS.size())).split(" ")));
            case 0 -> {
                add(List.of("MULTI"));
                add(grammar.next().words());
                add(grammar.next().words());
                add(List.of("EXEC"));
            }
            case 1 -> {
                var words = new ArrayList<>(List.of("EVAL", "redis.pcall(unpack(ARGV))", "0"));
                words.addAll(grammar.next().words());
                add(words);
            }
            case 2 -> add(List.of("APPEND", "brief" + random.nextInt(20), "x"));
            default -> add(grammar.next().words());
        }
    }

    private void add(List<String> words) {
        // FLUSHALL would end the save.
        requests.append(
                RespClient.encode(
                        words.stream()
                                .map(word -> word.equals("FLUSHALL") ? "FLUSHDB" : word)
                                .toList()));
        requestCount++;
    }

    private void send(RespClient client) {
        client.sendRaw(requests.toString());
        assertThat(client.read(requestCount)).doesNotContain("closed");
        requests.setLength(0);
        requestCount = 0;
    }
}
