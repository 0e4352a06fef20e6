package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives heap objects numeric handles, so that entries in native memory can refer to them. */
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

        /** Each object's last counted size in bytes; for a free handle, the next free handle. */
        final long[] counts = new long[PAGE_SIZE];
    }

    /** Returns the sum of the objects' sizes, as last {@linkplain #count counted}. */
    long memoryBytes() {
        return memoryBytes;
    }

    boolean hasLarge() {
        return largeCount > 0;
    }

    /** Makes sure that the next {@code count} calls of {@link #add} need no memory. */
    void reserve(int count) {
        if (issued + count > pages.size() * PAGE_SIZE) {
            pages.add(new Page());
        }
    }

    int add(Object object, long bytes) {
        int handle = firstFree;
        if (handle == NONE) {
            handle = issued++;
        } else {
            firstFree = (int) page(handle).counts[handle % PAGE_SIZE];
        }
        page(handle).objects[handle % PAGE_SIZE] = object;
        page(handle).counts[handle % PAGE_SIZE] = 0;
        count(handle, bytes);
        return handle;
    }

    Object get(int handle) {
        return requireNonNull(page(handle).objects[handle % PAGE_SIZE]);
    }

    void count(int handle, long bytes) {
        long before = page(handle).counts[handle % PAGE_SIZE];
        memoryBytes += bytes - before;
        largeCount += oneIfLarge(bytes) - oneIfLarge(before);
        page(handle).counts[handle % PAGE_SIZE] = bytes;
    }

    void remove(int handle) {
        count(handle, 0);
        page(handle).objects[handle % PAGE_SIZE] = null;
        page(handle).counts[handle % PAGE_SIZE] = firstFree;
        firstFree = handle;
    }

    private static int oneIfLarge(long bytes) {
        return bytes >= Snapshot.LARGE_VALUE_BYTES ? 1 : 0;
    }

    private Page page(int handle) {
        return pages.get(handle / PAGE_SIZE);
    }
}
