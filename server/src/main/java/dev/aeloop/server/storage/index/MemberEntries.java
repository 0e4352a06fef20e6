package dev.aeloop.server.storage.index;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The entries of a {@link MemberTable}: non-empty byte strings under stable numbers, which start at
 * 1 and are reused. Short entries share a {@link MemberPage}, so that the garbage collector traces
 * one object for 64 of them. Growing copies little, and an empty page is released. A method that
 * runs out of memory has changed nothing.
 */
final class MemberEntries {
    private static final int PLACES = MemberPage.PLACES;

    /** A longer entry is an array of its own, which bounds what a change has to move. */
    private static final int MAX_SHARED_BYTES = 128;

    private static final int ARRAY_HEADER_BYTES = 16;

    /**
     * What one page takes in {@code pages}, {@code longEntries}, {@code withRoom} and {@code
     * taken}.
     */
    private static final int DIRECTORY_BYTES = 3 * Integer.BYTES + Long.BYTES;

    private byte[] @Nullable [] pages = new byte[1][];

    /** For each page that has had a long entry, the long entry of each place, or null. */
    private @Nullable Object[] @Nullable [] longEntries = new Object[1][];

    /** For each page, a bit for each place that is taken. */
    private long[] taken = new long[1];

    /** A stack of the pages that are not full. */
    private int[] withRoom = new int[1];

    private int withRoomCount;
    private int pageCount;
    private long contentBytes;

    long memoryBytes() {
        return contentBytes + (long) pages.length * DIRECTORY_BYTES;
    }

    /** Returns the number of a new entry, whose bytes are undefined. */
    int add(int length) {
        int page = pageWithRoom();
        int place = Long.numberOfTrailingZeros(~taken[page]);
        int number = page * PLACES + place + 1;
        resize(number, length);
        taken[page] |= 1L << place;
        if (taken[page] == -1) {
            withRoomCount--;
        }
        return number;
    }

    private int pageWithRoom() {
        if (withRoomCount == 0) {
            if (pageCount == pages.length) {
                growDirectory();
            }
            withRoom[withRoomCount++] = pageCount++;
        }
        int page = withRoom[withRoomCount - 1];
        if (pages[page] == null) {
            // The last page is the best guess at what this one will need.
            byte[] last = page == 0 ? null : pages[page - 1];
            setPage(
                    page,
                    new byte[last == null ? MemberPage.HEADER_BYTES : MemberPage.usedBytes(last)]);
        }
        return page;
    }

    /**
     * Points {@code view} at an entry. It is writable, and valid until any entry is resized or
     * removed.
     */
    Bytes view(int number, Bytes view) {
        byte[] page = requireNonNull(pages[pageOf(number)]);
        int start = MemberPage.start(page, placeOf(number));
        int length = MemberPage.end(page, placeOf(number)) - start;
        if (length > 0) {
            return view.point(page, start, length);
        }
        byte[] own = requireNonNull(longEntry(number));
        return view.point(own, 0, own.length);
    }

    /** Pulls the start of an entry into the CPU cache, and returns a meaningless number. */
    int prefetch(int number) {
        byte[] page = requireNonNull(pages[pageOf(number)]);
        return page[Math.min(MemberPage.start(page, placeOf(number)), page.length - 1)];
    }

    /** Changes an entry's length, keeping its leading bytes. */
    void resize(int number, int length) {
        int page = pageOf(number);
        int place = placeOf(number);
        byte[] shared = requireNonNull(pages[page]);
        int start = MemberPage.start(shared, place);
        byte[] own = longEntry(number);
        if (length > MAX_SHARED_BYTES) {
            byte[] longer = own == null ? new byte[length] : Arrays.copyOf(own, length);
            System.arraycopy(shared, start, longer, 0, MemberPage.end(shared, place) - start);
            setLongEntry(number, longer);
            setPage(page, MemberPage.resize(shared, place, 0));
        } else {
            shared = MemberPage.resize(shared, place, length);
            setPage(page, shared);
            if (own != null) {
                System.arraycopy(own, 0, shared, start, length);
                setLongEntry(number, null);
            }
        }
    }

    void remove(int number) {
        resize(number, 0);
        int page = pageOf(number);
        if (taken[page] == -1) {
            if (withRoomCount > 0) {
                releaseIfEmpty(withRoom[withRoomCount - 1]);
            }
            withRoom[withRoomCount++] = page;
        }
        taken[page] &= ~(1L << placeOf(number));
        // Keep the page that is filled next, or alternating adds and removes would allocate one
        // each time.
        if (page != withRoom[withRoomCount - 1]) {
            releaseIfEmpty(page);
        }
    }

    private void releaseIfEmpty(int page) {
        if (taken[page] == 0) {
            setPage(page, null);
            contentBytes -= longEntries[page] == null ? 0 : bytesOf(PLACES * Integer.BYTES);
            longEntries[page] = null;
        }
    }

    /** Returns the least number in use that is above this one, or else 0. */
    int next(int number) {
        long wanted = -1L << (number % PLACES);
        for (int page = number / PLACES; page < pageCount; page++) {
            long found = taken[page] & wanted;
            if (found != 0) {
                return page * PLACES + Long.numberOfTrailingZeros(found) + 1;
            }
            wanted = -1;
        }
        return 0;
    }

    /** Returns copies of the entries, under the same numbers. */
    MemberEntries copy() {
        var copy = new MemberEntries();
        copy.pages = new byte[pages.length][];
        copy.longEntries = new Object[pages.length][];
        for (int page = 0; page < pageCount; page++) {
            byte[] shared = pages[page];
            copy.setPage(page, shared == null ? null : shared.clone());
        }
        for (int number = next(0); number != 0; number = next(number)) {
            byte[] own = longEntry(number);
            if (own != null) {
                copy.setLongEntry(number, own.clone());
            }
        }
        copy.taken = taken.clone();
        copy.withRoom = withRoom.clone();
        copy.withRoomCount = withRoomCount;
        copy.pageCount = pageCount;
        return copy;
    }

    private void growDirectory() {
        // Grow the pages last, since their length is what says that all four arrays have grown.
        taken = Arrays.copyOf(taken, pageCount * 2);
        withRoom = Arrays.copyOf(withRoom, pageCount * 2);
        longEntries = Arrays.copyOf(longEntries, pageCount * 2);
        pages = Arrays.copyOf(pages, pageCount * 2);
    }

    private void setPage(int page, byte @Nullable [] shared) {
        // Storing the same reference again would still dirty a card, for the garbage collector to
        // scan.
        if (pages[page] != shared) {
            contentBytes += bytesOf(shared) - bytesOf(pages[page]);
            pages[page] = shared;
        }
    }

    private byte @Nullable [] longEntry(int number) {
        @Nullable Object[] places = longEntries[pageOf(number)];
        return places == null ? null : (byte[]) places[placeOf(number)];
    }

    private void setLongEntry(int number, byte @Nullable [] own) {
        @Nullable Object[] places = longEntries[pageOf(number)];
        if (places == null) {
            places = new Object[PLACES];
            longEntries[pageOf(number)] = places;
            contentBytes += bytesOf(PLACES * Integer.BYTES);
        }
        contentBytes += bytesOf(own) - bytesOf(longEntry(number));
        places[placeOf(number)] = own;
    }

    private static int pageOf(int number) {
        return (number - 1) / PLACES;
    }

    private static int placeOf(int number) {
        return (number - 1) & (PLACES - 1);
    }

    private static long bytesOf(byte @Nullable [] array) {
        return array == null ? 0 : bytesOf(array.length);
    }

    private static long bytesOf(int arrayBytes) {
        return (ARRAY_HEADER_BYTES + 7L + arrayBytes) & -8;
    }
}
