package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Numbers heap objects, so that entries in native memory can refer to them. */
final class HeapObjects {
    private static final int PAGE_SIZE = 1024;
    private static final int NONE = -1;

    // In pages, so that growing never copies much.
    private final List<Page> pages = new ArrayList<>();
    private int issued;
    private int firstFree = NONE;
    private long memoryBytes;
    private int largeCount;

    private static final class Page {
        final @Nullable Object[] objects = new Object[PAGE_SIZE];

        /** What each object was last counted as; for a free number, the next free one. */
        final long[] counts = new long[PAGE_SIZE];
    }

    /** Returns the sum of what the objects were last {@linkplain #count counted} as. */
    long memoryBytes() {
        return memoryBytes;
    }

    boolean hasLarge() {
        return largeCount > 0;
    }

    /** Makes sure that so many calls of {@link #add} will need no memory. */
    void reserve(int count) {
        if (issued + count > pages.size() * PAGE_SIZE) {
            pages.add(new Page());
        }
    }

    int add(Object object, long bytes) {
        int box = firstFree;
        if (box == NONE) {
            box = issued++;
        } else {
            firstFree = (int) page(box).counts[box % PAGE_SIZE];
        }
        page(box).objects[box % PAGE_SIZE] = object;
        page(box).counts[box % PAGE_SIZE] = 0;
        count(box, bytes);
        return box;
    }

    Object get(int box) {
        return requireNonNull(page(box).objects[box % PAGE_SIZE]);
    }

    void count(int box, long bytes) {
        long before = page(box).counts[box % PAGE_SIZE];
        memoryBytes += bytes - before;
        largeCount += oneIfLarge(bytes) - oneIfLarge(before);
        page(box).counts[box % PAGE_SIZE] = bytes;
    }

    void remove(int box) {
        count(box, 0);
        page(box).objects[box % PAGE_SIZE] = null;
        page(box).counts[box % PAGE_SIZE] = firstFree;
        firstFree = box;
    }

    private static int oneIfLarge(long bytes) {
        return bytes >= Snapshot.LARGE_VALUE_BYTES ? 1 : 0;
    }

    private Page page(int box) {
        return pages.get(box / PAGE_SIZE);
    }
}
