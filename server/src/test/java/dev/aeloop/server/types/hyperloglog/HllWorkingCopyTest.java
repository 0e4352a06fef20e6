package dev.aeloop.server.types.hyperloglog;

import static dev.aeloop.server.types.hyperloglog.HllFormat.HEADER_BYTES;
import static dev.aeloop.server.types.hyperloglog.HllFormat.REGISTERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.CommandException;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HllWorkingCopyTest {
    private final Random random = new Random(1);
    private final HllWorkingCopy copy = new HllWorkingCopy();

    @Test
    void behavesAsAnArrayOfRanksInBothForms() {
        for (int round = 0; round < 100; round++) {
            int maxSparseBytes = random.nextInt(2000);
            int span = 1 << random.nextInt(3, HllFormat.INDEX_BITS + 1);
            int first = random.nextBoolean() ? 0 : REGISTERS - span;
            int[] model = new int[REGISTERS];
            copy.load(null, maxSparseBytes);
            for (int step = 0; step < 500; step++) {
                int register = first + random.nextInt(span);
                int rank = 1 + random.nextInt(random.nextInt(300) == 0 ? HllFormat.MAX_RANK : 3);
                assertEquals(rank > model[register], copy.raise(register, rank));
                model[register] = Math.max(model[register], rank);
            }
            var union = new HllUnion();
            HllFormat.check(copy.bytes(), copy.bytes().length());
            union.add(copy.bytes());
            assertArrayEquals(model, IntStream.range(0, REGISTERS).map(union::rank).toArray());
        }
    }

    @Test
    void aDamagedCounterIsUsedOrRefusedAsCorrupt() {
        copy.load(null, Long.MAX_VALUE);
        raiseSome(200);
        byte[] sound = copy.bytes().toArray();
        var union = new HllUnion();
        int refusals = 0;
        for (int round = 0; round < 2000; round++) {
            int length = random.nextBoolean() ? sound.length : random.nextInt(17, 2 * sound.length);
            byte[] damaged = Arrays.copyOf(sound, length);
            damaged[random.nextInt(HEADER_BYTES, length)] = (byte) random.nextInt();
            refusals += refusals(() -> union.add(Bytes.of(damaged)));
            copy.load(Bytes.of(damaged), random.nextInt(3 * sound.length));
            refusals += refusals(() -> raiseSome(10));
        }
        assertThat(refusals).isBetween(2000, 3999);
    }

    @Test
    void aCounterLongerThanAnySoundOneIsCorrupt() {
        copy.load(null, 0);
        Bytes padded = Bytes.of(Arrays.copyOf(copy.bytes().toArray(), SparseHll.MAX_BYTES + 1));
        assertThrows(CommandException.class, () -> copy.load(padded, Long.MAX_VALUE));
    }

    private void raiseSome(int count) {
        for (int i = 0; i < count; i++) {
            copy.raise(random.nextInt(REGISTERS), random.nextInt(1, 4));
        }
    }

    private static int refusals(Runnable use) {
        try {
            use.run();
            return 0;
        } catch (CommandException e) {
            assertThat(e).hasMessageStartingWith("INVALIDOBJ");
            return 1;
        }
    }
}
