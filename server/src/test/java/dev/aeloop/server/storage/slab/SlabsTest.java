package dev.aeloop.server.storage.slab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SlabsTest {
    private static final int CONTENT_OFFSET = 2;

    private final Random random = new Random(1);
    private final Slabs slabs = new Slabs(new Budget());
    private final Map<Integer, byte[]> model = new HashMap<>();

    @AfterEach
    void close() {
        slabs.close();
    }

    @Test
    void contentSurvivesCompactionAmongAllocationsAndFrees() {
        for (int round = 0; round < 400; round++) {
            for (int i = random.nextInt(80); i > 0; i--) {
                allocate(
                        16
                                + random.nextInt(
                                        random.nextInt(20) == 0
                                                ? Slabs.MAX_BLOCK_BYTES - 15
                                                : 100));
            }
            freeShare(round % 50 == 49 ? 0.8 : 0.02);
            slabs.compact(1 + random.nextInt(100), this::moved);
            if (round % 20 == 0) {
                assertMatchesModel();
            }
        }
        freeShare(1);
        compactFully();
        assertThat(slabs.liveBytes()).isZero();
        assertThat(slabs.totalBytes()).isLessThanOrEqualTo(Slab.MAX_BYTES);
    }

    @Test
    void memoryFallsAfterNineInTenAreFreed() {
        for (int i = 0; i < 40_000; i++) {
            allocate(16 + random.nextInt(1000));
        }
        long fullBytes = slabs.totalBytes();
        assertThat(slabs.compact(1, this::moved)).isFalse();

        freeShare(0.9);
        compactFully();
        assertThat(slabs.totalBytes()).isLessThan(fullBytes / 4);
        assertMatchesModel();
    }

    @Test
    void aFreedBlockServesTheNextOfItsSize() {
        int ref = slabs.allocate(100);
        slabs.free(ref);
        assertThat(slabs.allocate(200)).isNotEqualTo(ref);
        assertThat(slabs.allocate(104)).isEqualTo(ref);
        assertThat(slabs.suits(ref, 97)).isTrue();
        assertThat(slabs.suits(ref, 96)).isFalse();
    }

    private void allocate(int bytes) {
        int ref = slabs.allocate(bytes);
        byte[] content = new byte[bytes - CONTENT_OFFSET];
        random.nextBytes(content);
        slabs.buffer(ref).put(Slabs.offset(ref) + CONTENT_OFFSET, content);
        assertEquals(null, model.put(ref, content));
    }

    private void freeShare(double share) {
        for (int ref : List.copyOf(model.keySet())) {
            if (random.nextDouble() < share) {
                model.remove(ref);
                slabs.free(ref);
            }
        }
    }

    private void compactFully() {
        for (int steps = 0; slabs.compact(128, this::moved); steps++) {
            assertTrue(steps < 10_000, "compaction has to end");
        }
    }

    private void moved(int fromRef, int toRef) {
        assertEquals(null, model.put(toRef, Objects.requireNonNull(model.remove(fromRef))));
    }

    private void assertMatchesModel() {
        model.forEach((ref, content) -> {
            byte[] stored = new byte[content.length];
            slabs.buffer(ref).get(Slabs.offset(ref) + CONTENT_OFFSET, stored);
            assertArrayEquals(content, stored);
        });
        assertEquals(model.keySet().stream().mapToLong(slabs::blockBytes).sum(), slabs.liveBytes());
    }
}
