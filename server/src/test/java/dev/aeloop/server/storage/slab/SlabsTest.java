package dev.aeloop.server.storage.slab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.base.bytes.Bytes;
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
    private final NativeMemory memory = new NativeMemory();
    private final Budget budget = memory.budget();
    private final Slabs slabs = Slabs.forEntries(memory, this::moved);
    private final Map<Long, byte[]> model = new HashMap<>();

    @AfterEach
    void close() {
        slabs.close();
        memory.close();
        assertThat(List.of(budget.heldBytes(), budget.liveBytes(), budget.freeBytes()))
                .containsOnly(0L);
    }

    @Test
    void contentSurvivesCompactionAmongAllocationsAndFrees() {
        for (int round = 0; round < 300; round++) {
            for (int i = random.nextInt(80); i > 0; i--) {
                allocate(
                        16
                                + random.nextInt(
                                        random.nextInt(40) == 0 ? SizeClass.MAX_BYTES - 15 : 100));
            }
            freeShare(round % 50 == 49 ? 0.8 : 0.02);
            memory.compact(1 + random.nextInt(100_000));
            if (round % 20 == 0) {
                assertMatchesModel();
            }
        }
        freeShare(1);
        compactFully();
        assertThat(slabs.liveBytes()).isZero();
        assertThat(budget.heldBytes()).isLessThanOrEqualTo(Slab.MAX_BYTES);
    }

    @Test
    void memoryFallsAfterNineInTenAreFreed() {
        fill(40_000);
        long fullBytes = budget.heldBytes();
        assertThat(memory.compact(1)).isFalse();
        freeShare(0.9);
        compactFully();
        assertThat(budget.heldBytes()).isLessThan(fullBytes / 4);
        assertMatchesModel();
    }

    @Test
    void littleDataTakesLittleMemory() {
        for (int i = 0; i < 5000; i++) {
            allocate(100);
            assertTrue(budget.heldBytes() <= 1024 + slabs.liveBytes() * 3 / 2);
        }
        assertMatchesModel();
    }

    @Test
    void aPinnedBlockStaysEvenIfItsSlabWasBeingEmptied() {
        fill(3000);
        freeShare(0.8);
        assertThat(memory.compact(10_000)).isTrue();
        List<Long> pinned = List.copyOf(model.keySet());
        pinned.forEach(slabs::pin);
        compactFully();
        fill(3000);
        assertThat(model).containsKeys(pinned.toArray(Long[]::new));
        assertMatchesModel();
    }

    @Test
    void anEmptyStringMayLieAtTheVeryEndOfASlab() {
        Slabs unpadded = Slabs.forPages(memory, this::moved);
        for (int i = 0; i < Slab.MAX_BYTES / SizeClass.MAX_BYTES; i++) {
            long end = unpadded.allocate(SizeClass.MAX_BYTES) + SizeClass.MAX_BYTES;
            memory.put(end, new Bytes());
            assertEquals(new Bytes(), memory.get(end, 0, Bytes.of("old")));
        }
        unpadded.close();
    }

    @Test
    void aFreedBlockServesTheNextOfItsSize() {
        long block = slabs.allocate(100);
        slabs.free(block);
        assertThat(slabs.allocate(200)).isNotEqualTo(block);
        assertThat(slabs.allocate(104)).isEqualTo(block);
        assertThat(slabs.isExact(block, 97)).isTrue();
        assertThat(slabs.isExact(block, 96)).isFalse();
    }

    @Test
    void whatWasReservedNeedsNothingMoreFromTheSystem() {
        fill(20_000);
        memory.reserve(6 << 20);
        long heldBytes = budget.heldBytes();
        fill(10_000);
        assertThat(budget.heldBytes()).isEqualTo(heldBytes);
    }

    @Test
    void allocationFailsPastTheMarginUnlessItIsEssential() {
        budget.setCeiling(() -> Budget.MIN_BYTES);
        assertThatThrownBy(() -> memory.reserve(3 * Budget.MIN_BYTES))
                .isInstanceOf(OutOfNativeMemoryError.class);
        assertThatThrownBy(() -> fill(100_000)).isInstanceOf(OutOfNativeMemoryError.class);
        assertThat(budget.isExhausted()).isTrue();
        budget.beginEssential();
        fill(5000);
        budget.endEssential();
        assertMatchesModel();
    }

    @Test
    void misuseOfABlockIsFound() {
        long block = slabs.allocate(100);
        assertThatThrownBy(() -> memory.putInt(NativeMemory.readOnly(block) + 20, 1))
                .hasMessageContaining("given for reading");
        memory.putInt(block + 20, 1);
        slabs.free(block);
        assertThat(memory.getInt(block + 20)).isEqualTo(0xdbdbdbdb);
        assertThatThrownBy(() -> slabs.free(block)).hasMessageContaining("freed twice");
        memory.putInt(block + 20, 1);
        assertThatThrownBy(() -> slabs.allocate(100)).hasMessageContaining("after it was freed");
    }

    @Test
    void closingFindsSlabsThatWereLeftOpen() {
        var other = new NativeMemory();
        Slabs.forPages(other, this::moved).allocate(100);
        assertThatThrownBy(other::close).hasMessageContaining("never freed");
        assertThat(other.budget().heldBytes()).isZero();
    }

    private void fill(int count) {
        for (int i = 0; i < count; i++) {
            allocate(16 + random.nextInt(1000));
        }
    }

    private void allocate(int bytes) {
        long block = slabs.allocate(bytes);
        byte[] content = new byte[bytes - CONTENT_OFFSET];
        random.nextBytes(content);
        memory.put(block + CONTENT_OFFSET, Bytes.of(content));
        assertEquals(block, slabs.addressOf(slabs.refOf(block)));
        assertEquals(null, model.put(block, content));
    }

    private void freeShare(double share) {
        for (long block : List.copyOf(model.keySet())) {
            if (random.nextDouble() < share) {
                model.remove(block);
                slabs.free(block);
            }
        }
    }

    private void compactFully() {
        for (int steps = 0; memory.compact(64 * 1024); steps++) {
            assertTrue(steps < 10_000, "compaction has to end");
        }
    }

    private void moved(long from, long to) {
        assertEquals(null, model.put(to, Objects.requireNonNull(model.remove(from))));
    }

    private void assertMatchesModel() {
        model.forEach((block, content) ->
                assertArrayEquals(
                        content,
                        memory.get(block + CONTENT_OFFSET, content.length, new Bytes()).toArray()));
        assertEquals(model.keySet().stream().mapToLong(slabs::blockBytes).sum(), slabs.liveBytes());
    }
}
