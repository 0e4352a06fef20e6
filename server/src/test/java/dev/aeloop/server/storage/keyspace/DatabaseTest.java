package dev.aeloop.server.storage.keyspace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.base.time.ManualTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DatabaseTest {
    private static final KeyEvent EVENT = new KeyEvent(KeyEvent.Kind.STRING, "test");

    private final ManualTime time = new ManualTime();
    private final Clock clock = new Clock(time);
    private final Keyspace keyspace = new Keyspace(2, clock, new Random(1), new SipHash(1, 2));
    private final Database db = keyspace.database(0);

    @AfterEach
    void close() {
        keyspace.close();
    }

    @Test
    void activeExpiryRemovesExactlyWhatIsDue() {
        var random = new Random(1);
        long emptyBytes = keyspace.memoryBytes();
        Map<String, Long> model = new HashMap<>();
        for (int i = 0; i < 10_000; i++) {
            model.put("key" + i, clock.millis() + random.nextInt(100));
            set("key" + i, "value", model.get("key" + i));
        }
        while (!model.isEmpty()) {
            advance(7);
            while (keyspace.activeExpireStep() || keyspace.compactStep()) {
                assertTrue(db.size() <= model.size());
            }
            model.values().removeIf(expireAt -> expireAt < clock.millis());
            assertEquals(model.size(), db.size());
            model.forEach((key, expireAt) -> assertEquals(expireAt, db.expireAt(Bytes.of(key))));
        }
        assertThat(keyspace.statistics().expiredCount()).isEqualTo(10_000);
        assertThat(keyspace.changeCount()).isEqualTo(10_000);
        assertThat(keyspace.memoryBytes()).isEqualTo(emptyBytes);
    }

    @Test
    void theHeapsShareIgnoresSlabsAndTheirFreeBlocks() {
        long expireAt = clock.millis() + 1000;
        for (int i = 0; i < 1000; i++) {
            set("key" + i, "short", expireAt);
        }
        long heapBytes = keyspace.heapBytes();
        for (int length : new int[] {1000, 2000, 10}) {
            for (int i = 0; i < 1000; i++) {
                set("key" + i, "x".repeat(length), expireAt);
            }
            assertThat(keyspace.heapBytes()).isPositive().isEqualTo(heapBytes);
        }
        set("key0", "x".repeat(100_000), expireAt);
        assertThat(keyspace.heapBytes() - heapBytes).isBetween(100_000L, 110_000L);
    }

    @Test
    void aKeyLivesThroughItsExpireTimeAndOnlyAPeekLeavesItAfterwards() {
        set("k", "v", clock.millis() + 10);
        advance(10);
        assertThat(db.exists(Bytes.of("k"), Access.READ)).isTrue();
        advance(1);
        assertThat(db.exists(Bytes.of("k"), Access.PEEK)).isFalse();
        assertThat(db.size()).isOne();
        assertThat(db.exists(Bytes.of("k"), Access.READ)).isFalse();
        assertThat(db.size()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"READ, 1, 0", "INSPECT, 1, 5", "WRITE, 0, 0", "PEEK, 0, 5"})
    void aLookUpCountsAsItsAccessSays(Access access, long counted, long idleSeconds) {
        set("k", "v", Database.NEVER);
        advance(5000);
        db.exists(Bytes.of("k"), access);
        db.exists(Bytes.of("missing"), access);
        assertThat(List.of(keyspace.statistics().hits(), keyspace.statistics().misses()))
                .containsOnly(counted);
        assertThat(db.details(Bytes.of("k"), Access.PEEK).idleSeconds()).isEqualTo(idleSeconds);
    }

    @Test
    void theWrongTypeChangesNothing() {
        set("string", "v", Database.NEVER);
        db.put(Bytes.of("tally"), new CountingValue(1), Database.NEVER);
        assertThatThrownBy(() -> db.edit(Bytes.of("string"), CountingValue.class))
                .isInstanceOf(WrongTypeException.class);
        assertThatThrownBy(() -> db.editString(Bytes.of("tally")))
                .isInstanceOf(WrongTypeException.class);
        assertThat(db.string(Bytes.of("string"), Access.READ)).hasToString("v");
        assertThat(db.read(Bytes.of("tally"), CountingValue.class).count).isOne();
    }

    @Test
    void anObserversPeekLeavesTheStringThatACommandHolds() {
        set("source", "new", Database.NEVER);
        set("other", "old", Database.NEVER);
        List<String> peeked = new ArrayList<>();
        keyspace.observe(
                new KeyObserver() {
                    @Override
                    public void changed(Database db, Bytes key, KeyEvent event) {
                        peeked.add(
                                db.string(Bytes.of("other"), Access.PEEK)
                                        + " "
                                        + db.details(key, Access.PEEK).encoding());
                    }
                });
        Bytes held = db.string(Bytes.of("source"), Access.READ);
        db.setString(Bytes.of("target"), held, Database.NEVER, EVENT);
        assertThat(held).hasToString("new");
        assertThat(peeked).containsExactly("old embstr");
    }

    private void set(String key, String value, long expireAt) {
        db.setString(Bytes.of(key), Bytes.of(value), expireAt, EVENT);
    }

    private void advance(long millis) {
        time.advanceMillis(millis);
        clock.update();
    }
}
