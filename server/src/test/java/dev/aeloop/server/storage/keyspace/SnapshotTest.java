package dev.aeloop.server.storage.keyspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.base.time.ManualTime;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotTest implements Snapshot.Sink {
    private static final KeyEvent EVENT = new KeyEvent(KeyEvent.Kind.STRING, "test");

    private final Random random = new Random(1);
    private final Keyspace keyspace =
            new Keyspace(2, new Clock(new ManualTime()), random, new SipHash(1, 2));
    private final Database db = keyspace.database(0);
    private final Map<String, String> model = new HashMap<>();
    private final Map<String, String> taken = new HashMap<>();

    @Override
    public boolean trySave(SnapshotEntry entry) {
        assertThat(taken.put(entry.key().toString(), entry.string().toString())).isNull();
        return true;
    }

    @AfterEach
    void close() {
        keyspace.close();
    }

    @Test
    void eachKeyIsShownOnceWhileTheTableGrowsShrinksAndIsCompacted() {
        for (int round = 0; round < 6; round++) {
            boolean grows = round % 2 == 0;
            IntStream.range(0, 5000).forEach(unused -> change(true));
            Map<String, String> expected = Map.copyOf(model);
            taken.clear();
            Snapshot snapshot = keyspace.beginSnapshot(this);
            while (snapshot.step()) {
                IntStream.range(0, 200).forEach(unused -> change(grows));
                keyspace.reclaimStep();
            }
            snapshot.end();
            assertThat(taken.equals(expected)).as("round %d", round).isTrue();
        }
    }

    @Test
    void aStepStopsAfterAFewLongStrings() {
        IntStream.range(0, 100).forEach(i -> set("key" + i, "x".repeat(8000)));
        Snapshot snapshot = keyspace.beginSnapshot(this);
        for (int before = 0; snapshot.step(); before = taken.size()) {
            assertThat(taken.size() - before).isLessThanOrEqualTo(9);
        }
        assertThat(taken).hasSize(100);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFlushedTableIsFreedByTheWalkOrByClosing(boolean walks) {
        set("key", "value");
        Snapshot snapshot = keyspace.beginSnapshot(this);
        db.swapWith(keyspace.database(1));
        keyspace.database(1).flush();
        assertThat(keyspace.dataBytes()).isZero();
        assertThat(snapshot.keptBytes()).isPositive();
        if (walks) {
            snapshot.step();
            assertThat(taken).isEqualTo(model);
        } else {
            keyspace.close();
        }
        assertThat(snapshot.keptBytes()).isZero();
    }

    private void change(boolean adds) {
        String key = "key" + random.nextInt(20_000);
        if (adds || random.nextInt(20) == 0) {
            set(key, "v".repeat(random.nextInt(200)));
        } else {
            db.delete(Bytes.of(key));
            model.remove(key);
        }
    }

    private void set(String key, String value) {
        long expireAt = random.nextBoolean() ? Database.NEVER : Long.MAX_VALUE;
        db.setString(Bytes.of(key), Bytes.of(value), expireAt, EVENT);
        model.put(key, value);
    }
}
