package dev.aeloop.server.storage.slab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class SizeClassTest {
    @Test
    void everySizeGetsTheSmallestAlignedClassThatHoldsIt() {
        for (int bytes = SizeClass.MIN_BYTES + 1; bytes <= SizeClass.MAX_BYTES; bytes++) {
            int sizeClass = SizeClass.of(bytes);
            int blockBytes = SizeClass.bytes(sizeClass);
            assertTrue(SizeClass.bytes(sizeClass - 1) < bytes && bytes <= blockBytes);
            assertTrue(blockBytes - bytes < Math.max(8, bytes / 16));
            assertEquals(0, blockBytes % 8);
        }
    }

    @Test
    void aTinyBlockHasRoomForItsLinksAndAnyClassFitsAByte() {
        assertEquals(16, SizeClass.bytes(SizeClass.of(0)));
        assertThat(SizeClass.COUNT).isLessThanOrEqualTo(256);
    }
}
