package dev.aeloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChunkPoolTest {
    private final ChunkPool pool = new ChunkPool();

    @ParameterizedTest
    @ValueSource(ints = {256 << 10, (256 << 10) + 1, 1 << 20, 4 << 20})
    void aBurstOfLargeChunksIsLentAgain(int bytes) {
        List<Chunk> first = take(bytes, (12 << 20) / bytes);
        first.forEach(chunk -> chunk.bytes().limit(7));
        first.forEach(pool::give);

        List<Chunk> second = take(bytes, first.size());

        assertThat(second).containsExactlyInAnyOrderElementsOf(first);
        assertThat(second)
                .allMatch(chunk -> chunk.room() >= bytes && !chunk.bytes().hasRemaining());
    }

    @ParameterizedTest
    @ValueSource(ints = {(4 << 20) + 1, 8 << 20})
    void aHugeChunkIsMadeToMeasureAndNotKept(int bytes) {
        Chunk huge = pool.take(bytes);
        assertThat(huge.room()).isEqualTo(bytes);
        pool.give(huge);
        assertThat(List.of(pool.take(4 << 20), pool.take(bytes))).doesNotContain(huge);
    }

    private List<Chunk> take(int bytes, int count) {
        return Stream.generate(() -> pool.take(bytes)).limit(count).toList();
    }
}
