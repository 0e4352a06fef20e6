package dev.aeloop.server.types.bitmaps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.pages.TestPages;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BitsTest {
    private static final int BYTES = 1000; // Three tiny pieces.
    private static final int BITS = BYTES * Byte.SIZE;

    @AutoClose private final TestPages pages = new TestPages(true);

    @Test
    void behavesAsABitSet() {
        var random = new Random(1);
        var string = new StringValue(pages.create());
        for (int round = 0; round < 1000; round++) {
            // Long runs of one kind of bit, so that whole words are skipped.
            boolean background = random.nextBoolean();
            byte[] array = new byte[BYTES];
            Arrays.fill(array, (byte) (background ? -1 : 0));
            string.write(0, Bytes.of(array));
            var model = new BitSet();
            model.set(0, BITS, background);
            for (int writes = random.nextInt(4); writes > 0; writes--) {
                int width = random.nextInt(1, Long.SIZE + 1);
                int first = random.nextInt(BITS - width + 1);
                long value = random.nextLong();
                Bits.set(string, first, width, value);
                for (int i = 0; i < width; i++) {
                    model.set(first + i, ((value >> (width - 1 - i)) & 1) == 1);
                }
            }
            for (int query = 0; query < 10; query++) {
                int first = random.nextInt(BITS + 1);
                compareRange(model, string, first, random.nextInt(first, BITS + 1));
                compareField(model, string, first, random.nextInt(1, Long.SIZE + 1));
            }
        }
    }

    private static void compareRange(BitSet model, StringValue string, int first, int end) {
        assertEquals(model.get(first, end).cardinality(), Bits.count(string, first, end));
        int one = model.nextSetBit(first);
        assertEquals(one < end ? one : Bits.NONE, Bits.find(string, true, first, end));
        int zero = model.nextClearBit(first);
        assertEquals(zero < end ? zero : Bits.NONE, Bits.find(string, false, first, end));
    }

    private static void compareField(BitSet model, StringValue string, int first, int width) {
        long expected = 0;
        for (int i = first; i < first + width; i++) {
            expected = 2 * expected + (model.get(i) ? 1 : 0);
        }
        assertEquals(expected, Bits.get(string, first, width));
    }
}
