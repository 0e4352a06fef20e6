package dev.aeloop.server.storage.packed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.pages.TestPages;
import dev.aeloop.server.storage.rdb.ListpackWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ItemsTest {
    @AutoClose private final TestPages fixture = new TestPages(false);
    private final Pages pages = fixture.create();
    private final Items items = new Items(pages);
    private final StagedItem staged = new StagedItem(items);

    @Test
    void everyFormReadsBackAndIsNoLargerThanInAListpack() {
        List<Bytes> elements = elements();
        long emptyBytes = fixture.store.ownedBytes();
        for (Bytes element : elements) {
            int size = staged.set(element).store(Items.MAX_EMBEDDED_BYTES);
            int page = pages.allocate(Items.withTrailer(size));
            long item = pages.edit(page);
            staged.writeTo(item);
            items.writeTrailer(item, size);

            assertEquals(element, items.read(item, new Bytes()));
            assertEquals(element.length(), items.length(item));
            assertEquals(size, items.size(item));
            assertEquals(pages.length(page), items.sizeBefore(item + pages.length(page)));
            assertTrue(pages.length(page) <= ListpackWriter.sizeOf(element));
            assertThat(RespWriter.encode(reply -> items.write(item, reply)))
                    .isEqualTo(RespWriter.encode(reply -> reply.bulk(element)));
            for (Bytes other : elements) {
                assertEquals(element.equals(other), staged.set(other).matches(item));
                assertEquals(
                        Integer.signum(element.compareTo(other)),
                        Integer.signum(items.compare(item, other, new Bytes())));
            }
            items.release(item);
            pages.free(page);
        }
        assertEquals(emptyBytes, fixture.store.ownedBytes());
    }

    /** Returns strings and integers at each boundary between forms. */
    private static List<Bytes> elements() {
        List<String> texts =
                new ArrayList<>(List.of("-0", "01", "+1", "1.0", "9223372036854775808"));
        for (int bits = 0; bits < Long.SIZE; bits++) {
            long power = 1L << bits;
            LongStream.of(power - 1, power, -power, -power - 1).forEach(n -> texts.add("" + n));
        }
        for (int length : new int[] {0, 1, 7, 8, 9, 63, 64, 125, 126, 4095, 4096, 200_000}) {
            texts.add("x".repeat(length));
            texts.add("\377" + "x".repeat(Math.max(length - 1, 0)));
        }
        return texts.stream().map(Bytes::of).toList();
    }
}
