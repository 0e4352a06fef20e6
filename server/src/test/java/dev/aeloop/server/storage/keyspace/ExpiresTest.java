package dev.aeloop.server.storage.keyspace;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.storage.pages.TestPages;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ExpiresTest {
    private final Random random = new Random(1);
    @AutoClose private final TestPages fixture = new TestPages(false);
    private final Expires expireTimes = new Expires(fixture.create());
    private final Map<Integer, Long> model = new HashMap<>();
    private int lastRef;

    @Test
    void aPassFindsAllThatIsDueAndNothingElse() {
        for (long now = 1; now < 600; now += 5) {
            change(now, now < 200 ? 300 : 0);
            removeDue(now, random.nextInt(20));
            change(now, 5);
            removeDue(now, Integer.MAX_VALUE); // Ends the pass that is under way.
            removeDue(now, Integer.MAX_VALUE);

            assertEquals(model.size(), expireTimes.size());
            for (int position = 0; position < expireTimes.size(); position++) {
                assertEquals(model.get(expireTimes.ref(position)), expireTimes.expireAt(position));
                assertTrue(expireTimes.expireAt(position) >= now);
            }
        }
    }

    @Test
    void aSearchPausesAmongManyTimesThatWerePutOff() {
        for (int position = 0; position < 10_000; position++) {
            expireTimes.reserve();
            expireTimes.add(++lastRef, 1);
            expireTimes.set(position, lastRef, 100);
        }
        int pauses = 0;
        while (expireTimes.nextDue(50) == Expires.PAUSED) {
            pauses++;
        }
        assertEquals(10_000 / 64, pauses);
        assertEquals(Expires.NONE, expireTimes.nextDue(50));
    }

    private void change(long now, int additions) {
        for (int i = 0; i < additions; i++) {
            long expireAt = now + random.nextInt(random.nextInt(50) == 0 ? 10 : 300);
            expireTimes.reserve();
            assertEquals(model.size(), expireTimes.add(++lastRef, expireAt));
            model.put(lastRef, expireAt);
        }
        for (int i = 0; i < 3 && expireTimes.size() > 1; i++) {
            remove(random.nextInt(expireTimes.size()));
            int position = random.nextInt(expireTimes.size());
            long expireAt = now - 5 + random.nextInt(50);
            expireTimes.set(position, expireTimes.ref(position), expireAt);
            model.put(expireTimes.ref(position), expireAt);
        }
    }

    private void removeDue(long now, int most) {
        for (int i = 0; i < most; i++) {
            int position = expireTimes.nextDue(now);
            if (position == Expires.NONE) {
                return;
            }
            assertTrue(position == Expires.PAUSED || remove(position) < now);
        }
    }

    private long remove(int position) {
        long expireAt = model.remove(expireTimes.ref(position));
        assertEquals(expireTimes.ref(expireTimes.size() - 1), expireTimes.remove(position));
        return expireAt;
    }
}
