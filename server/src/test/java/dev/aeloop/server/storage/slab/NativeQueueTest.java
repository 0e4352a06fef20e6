package dev.aeloop.server.storage.slab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NativeQueueTest {
    private static final int STREAM_BYTES = 12 << 20;

    @ParameterizedTest
    @ValueSource(longs = {0, 12_345, 1L << 50})
    void holdsItsPartOfTheStreamThroughCompactionAndFailures(long origin) {
        var random = new Random(origin);
        byte[] stream = new byte[STREAM_BYTES];
        random.nextBytes(stream);
        try (var memory = new NativeMemory()) {
            var queue = new NativeQueue(memory, origin);
            memory.failWhen(() -> random.nextInt(30) == 0);
            int end = 0;
            while (end < STREAM_BYTES) {
                int length = Math.min(random.nextInt(1 << random.nextInt(20)), STREAM_BYTES - end);
                end += queue.tryAppend(stream, end, length) ? length : 0;
                assertThat(queue.end()).isEqualTo(origin + end);

                switch (random.nextInt(40)) {
                    case 0 -> queue.trimTo(queue.start() + random.nextLong(queue.size() + 1));
                    case 1 -> queue.trimTo(queue.end() - queue.size() / 10);
                    default -> memory.compact(100_000);
                }

                long from = queue.start() + random.nextLong(queue.size() + 1);
                byte[] read = new byte[random.nextInt(100_000)];
                int count = queue.read(from, read, read.length);
                int at = (int) (from - origin);
                assertThat(count).isEqualTo(Math.min(read.length, end - at));
                assertThat(Arrays.mismatch(read, 0, count, stream, at, at + count)).isEqualTo(-1);
            }
            queue.clear();
            assertThat(queue.size()).isZero();
            assertThat(memory.budget().usedBytes()).isZero();
        }
    }
}
