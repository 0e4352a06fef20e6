package dev.aeloop.server.storage.pages;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.slab.NativeMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PagesTest {
    private final Random random = new Random(1);
    @AutoClose private final TestPages fixture = new TestPages(false);
    private final NativeMemory memory = fixture.memory;
    private final PageStore store = fixture.store;
    private final Pages pages = fixture.create();
    private final Map<Integer, Bytes> model = new HashMap<>(Map.of(Pages.ROOT, new Bytes()));
    private final List<Integer> numbers = new ArrayList<>(model.keySet());

    @Test
    void pagesKeepTheirContentThroughResizingFailuresAndCompaction() {
        for (int round = 0; round < 30; round++) {
            for (int i = 0; i < 1000; i++) {
                int freesInTen = round % 10 < 6 ? 1 : 7;
                fixture.attempt(random, 5, () -> change(freesInTen));
            }
            fixture.tidy();
            assertEquals(model, contentOf(pages, model.keySet()));
            assertEquals(pages.pageBytes(), store.ownedBytes());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFrozenViewSeesPagesAsTheyWere(boolean isReleasedMidway) {
        for (int round = 0; round < (isReleasedMidway ? 1 : 8); round++) {
            change(300, 2);
            Map<Integer, Bytes> before = Map.copyOf(model);
            try (var frozen = fixture.freeze(pages)) {
                int unread = before.size();
                for (int page : before.keySet()) {
                    if (isReleasedMidway && --unread == before.size() / 2) {
                        pages.release();
                    } else if (pages.rootPage() != Pages.NONE) {
                        change(3, 3);
                    }
                    fixture.tidy();
                    assertEquals(before.get(page), read(frozen.view(), page));
                    frozen.view().markSaved(page);
                }
            }
            assertThat(store.keptBytes()).isZero();
            assertEquals(pages.pageBytes(), store.ownedBytes());
        }
    }

    @Test
    void onlyAPageThatASnapshotHasYetToReadIsCopiedAndOnlyOnce() {
        int unread = pages.allocate(10_000);
        int saved = pages.allocate(10_000);
        int index = pages.allocateIndex(10_000);
        try (var frozen = fixture.freeze(pages)) {
            frozen.view().markSaved(saved);
            List.of(saved, index, pages.allocate(10_000)).forEach(pages::edit);
            assertThat(store.keptBytes()).isLessThan(1000);
            pages.edit(unread);
            pages.edit(unread);
            assertThat(store.keptBytes()).isBetween(10_000L, 12_000L);
            frozen.view().markSaved(unread);
            assertThat(store.keptBytes()).isLessThan(1000);
        }
    }

    @Test
    void aWriteGoesOnAndTheSnapshotIsLostIfThereIsNoRoomForACopy() {
        int page = pages.allocate(8);
        try (var unused = fixture.freeze(pages)) {
            assertThat(fixture.attempt(random, 1, () -> memory.putLong(pages.edit(page), 7)))
                    .isTrue();
            assertThat(store.hasLostFrozenPage()).isTrue();
        }
        assertThat(memory.getLong(pages.read(page))).isEqualTo(7);
    }

    @Test
    void lentBytesStayUntilTheyAreSentWhateverHappensToTheirPages() {
        change(2000, 0);
        Map<ByteBuffer, Bytes> lent = new IdentityHashMap<>();
        model.forEach((page, content) -> {
            if (content.length() > 0 && random.nextInt(10) == 0) {
                lent.put(pages.lend(page, 0, content.length()), content);
            }
        });
        change(5000, 6);
        fixture.tidy();
        assertThat(store.lentBytes()).isPositive();
        lent.forEach((buffer, content) -> {
            byte[] sent = new byte[content.length()];
            buffer.get(sent);
            assertEquals(content, Bytes.of(sent));
        });
        assertThat(store.sweepPins()).isFalse();
        assertThat(store.lentBytes()).isZero();
        assertEquals(model, contentOf(pages, model.keySet()));
    }

    @Test
    void releasingFreesNothingAtOnceAndEverythingInSlices() {
        for (int i = 0; i < 20_000; i++) {
            pages.allocate(500);
        }
        long bytes = pages.pageBytes();
        pages.release();
        assertThat(store.ownedBytes()).isZero();
        assertThat(store.pendingBytes()).isEqualTo(bytes);
        assertThat(store.freePending(10)).isTrue();
        assertThat(store.pendingBytes()).isBetween(bytes - 10_000, bytes - 5000);
        assertThat(store.pendingCount()).isOne();
        fixture.tidy();
        assertThat(store.pendingCount()).isZero();
        assertThat(memory.budget().heldBytes()).isLessThan(256 * 1024);
    }

    @Test
    void misuseOfAValueIsFound() {
        int page = pages.allocate(8);
        Pages reader = new Pages(store).pointAt(pages.rootPage(), null);
        assertThatThrownBy(() -> reader.edit(page)).hasMessageContaining("not opened for editing");
        pages.free(page);
        assertThatThrownBy(() -> pages.read(page)).hasMessageContaining("after it was freed");
        reader.close();
        assertThatThrownBy(() -> reader.read(Pages.ROOT))
                .hasMessageContaining("after it was closed");
    }

    @Test
    void closingFindsAValueThatWasNeverReleased() {
        var other = new TestPages(false);
        new Pages(other.store).create();
        assertThatThrownBy(other::close).hasMessageContaining("never released");
    }

    private void change(int count, int freesInTen) {
        for (int i = 0; i < count; i++) {
            change(freesInTen);
        }
    }

    private void change(int freesInTen) {
        Collections.swap(numbers, random.nextInt(numbers.size()), numbers.size() - 1);
        int page = numbers.get(numbers.size() - 1);
        byte[] content = new byte[random.nextInt(random.nextInt(50) == 0 ? 20_000 : 300)];
        random.nextBytes(content);
        if (random.nextInt(10) < freesInTen && page != Pages.ROOT) {
            pages.free(page);
            model.remove(page);
            numbers.remove(numbers.size() - 1);
        } else if (random.nextBoolean()) {
            int added = pages.allocate(content.length);
            numbers.add(added);
            memory.put(pages.edit(added), Bytes.of(content));
            assertEquals(null, model.put(added, Bytes.of(content)));
        } else {
            int kept = Math.min(content.length, model.get(page).length()) / 2;
            long address = pages.resize(page, content.length);
            memory.put(address + kept, content, kept, content.length - kept);
            model.get(page).copyTo(0, content, 0, kept);
            model.put(page, Bytes.of(content));
        }
    }

    private Map<Integer, Bytes> contentOf(Pages value, Set<Integer> wanted) {
        return wanted.stream().collect(Collectors.toMap(page -> page, page -> read(value, page)));
    }

    private Bytes read(Pages value, int page) {
        return memory.get(value.read(page), value.length(page), new Bytes());
    }
}
