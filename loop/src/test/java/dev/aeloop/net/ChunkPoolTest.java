package dev.aeloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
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
    void aHugeChunkIsMadeToMeasureAndReusedOnlyForASimilarSize(int bytes) {
        Chunk huge = pool.take(bytes);
        assertThat(huge.room()).isEqualTo(bytes);
        pool.give(huge);
        assertThat(pool.take(4 << 20)).isNotSameAs(huge);
        assertThat(pool.take(bytes)).isSameAs(huge);
        pool.give(huge);
        assertThat(List.of(pool.take(bytes + 1), pool.take(bytes))).doesNotContain(huge);
    }

    @Test
    void theSurplusThatASecondHasNotNeededIsDropped() {
        List<Chunk> burst = take(1 << 20, 8);
        burst.forEach(pool::give);
        for (int second = 1; second <= 3; second++) {
            pool.trim(TimeUnit.SECONDS.toNanos(second));
            take(1 << 20, 2).forEach(pool::give);
        }
        List<Chunk> next = take(1 << 20, 8);
        assertThat(next).filteredOn(burst::contains).hasSize(2);

        next.forEach(pool::give);
        pool.trim(TimeUnit.SECONDS.toNanos(4));
        pool.trim(TimeUnit.SECONDS.toNanos(5));
        assertThat(pool.hasSurplus()).isFalse();
    }

    private List<Chunk> take(int bytes, int count) {
        return Stream.generate(() -> pool.take(bytes)).limit(count).toList();
    }
}
