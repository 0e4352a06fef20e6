package dev.aeloop.server.storage.pages;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PagedBytesTest {
    private final Random random = new Random(1);
    @AutoClose private final TestPages fixture = new TestPages(true);
    private Pages pages;
    private PagedBytes string;
    private byte[] model;

    @Test
    void behavesAsAnArrayAndAFailedChangeLeavesItAsItWas() {
        for (int round = 0; round < 200; round++) {
            start();
            for (int i = 0; i < 20; i++) {
                fixture.attempt(random, 6, this::change);
                assertEquals(Bytes.of(model), string.view(new Bytes()));
            }
            byte[] other = Arrays.copyOf(model, random.nextInt(model.length + 2));
            if (other.length > 0 && random.nextBoolean()) {
                other[random.nextInt(other.length)]++;
            }
            assertEquals(
                    Integer.signum(Arrays.compareUnsigned(model, other)),
                    Integer.signum(string.compare(Bytes.of(other))));
            fixture.tidy();
        }
    }

    @Test
    void aFrozenStringIsReadInPartsWhileItChanges() {
        for (int round = 0; round < 100; round++) {
            start();
            IntStream.range(0, 5).forEach(unused -> change());
            byte[] before = model.clone();
            byte[] saved = new byte[before.length];
            try (var frozen = fixture.freeze(pages)) {
                var source = new PagedBytes(frozen.view(), Pages.ROOT);
                for (int at = 0, count; at < saved.length; at += count) {
                    change();
                    count = Math.min(1 + random.nextInt(700), saved.length - at);
                    source.copyTo(at, saved, at, count);
                    source.markSaved(at, count);
                }
            }
            assertThat(saved).isEqualTo(before);
            assertEquals(Bytes.of(model), string.view(new Bytes()));
        }
    }

    @Test
    void aLentStringIsSentAsItWas() {
        for (int round = 0; round < 100; round++) {
            start();
            IntStream.range(0, 5).forEach(unused -> change());
            var sent = ByteBuffer.allocate(model.length);
            var expected = ByteBuffer.wrap(model.clone());
            List<ByteBuffer> lent = new ArrayList<>();
            for (int at = 0; at < model.length; at += lent.get(lent.size() - 1).remaining()) {
                lent.add(string.lend(at, model.length - at));
            }
            for (ByteBuffer piece : lent) {
                change();
                fixture.tidy();
                sent.put(piece);
            }
            assertEquals(expected, sent.flip());
        }
    }

    @Test
    void aLazyViewIsCopiedWithoutBeingLoadedAndOutlivesItsStringsRelease() {
        start();
        string.write(3000, Bytes.of("end"));
        Bytes view = string.view(new Bytes()).slice(1000, 2003, new Bytes());
        var copy = new PagedBytes(pages, PagedBytes.create(pages, view));
        assertThat(view.source()).isNotNull();
        Bytes copied = copy.view(new Bytes());
        copy.free();
        assertThat(copied).hasToString("\0".repeat(2000) + "end");
    }

    private void start() {
        pages = fixture.create();
        string = new PagedBytes(pages, Pages.ROOT);
        model = new byte[0];
    }

    private void change() {
        if (random.nextInt(4) == 0) {
            int length = random.nextBoolean() ? random.nextInt(3000) : 480 * random.nextInt(5);
            string.resize(length);
            model = Arrays.copyOf(model, length);
            return;
        }
        byte[] content = new byte[1 + random.nextInt(random.nextBoolean() ? 30 : 1500)];
        random.nextBytes(content);
        int offset = random.nextInt(model.length + 200);
        string.write(offset, Bytes.of(content));
        model = Arrays.copyOf(model, Math.max(model.length, offset + content.length));
        System.arraycopy(content, 0, model, offset, content.length);
    }
}
