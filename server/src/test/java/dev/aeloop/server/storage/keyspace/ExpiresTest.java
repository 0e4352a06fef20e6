package dev.aeloop.server.storage.keyspace;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExpiresTest {
    private final Random random = new Random(1);
    private final Expires deadlines = new Expires();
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

            assertEquals(model.size(), deadlines.size());
            for (int position = 0; position < deadlines.size(); position++) {
                assertEquals(model.get(deadlines.ref(position)), deadlines.expireAt(position));
                assertTrue(deadlines.expireAt(position) >= now);
            }
        }
    }

    private void change(long now, int additions) {
        for (int i = 0; i < additions; i++) {
            long deadline = now + random.nextInt(random.nextInt(50) == 0 ? 10 : 300);
            deadlines.reserve();
            assertEquals(model.size(), deadlines.add(++lastRef, deadline));
            model.put(lastRef, deadline);
        }
        for (int i = 0; i < 3 && deadlines.size() > 1; i++) {
            remove(random.nextInt(deadlines.size()));
            int position = random.nextInt(deadlines.size());
            long deadline = now - 5 + random.nextInt(50);
            deadlines.set(position, deadlines.ref(position), deadline);
            model.put(deadlines.ref(position), deadline);
        }
    }

    private void removeDue(long now, int most) {
        for (int i = 0; i < most; i++) {
            int position = deadlines.nextDue(now);
            if (position == Expires.NONE) {
                return;
            }
            assertTrue(remove(position) < now);
        }
    }

    private long remove(int position) {
        long deadline = model.remove(deadlines.ref(position));
        assertEquals(deadlines.ref(deadlines.size() - 1), deadlines.remove(position));
        return deadline;
    }
}
