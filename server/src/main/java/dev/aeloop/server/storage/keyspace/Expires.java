package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Arithmetic;
import java.util.ArrayList;
import java.util.List;

/**
 * A database's entries that have an expire time. They are unordered, so adding and removing take
 * constant time. Each page, and each group of 64 within it, keeps a lower bound on its expire
 * times, which lets {@link ActiveExpiry} skip what is not due.
 */
final class Expires {
    static final int NONE = -1;

    private static final int GROUP_SIZE = 64;
    private static final int PAGE_SIZE = 1024;
    private static final int GROUPS_PER_PAGE = PAGE_SIZE / GROUP_SIZE;
    private static final int TTL_SAMPLES = 64;

    private final List<Page> pages = new ArrayList<>();
    private int size;

    /**
     * Where {@link #nextDue} resumes. It runs downwards, since a removal moves the last entry into
     * the gap.
     */
    private int searchPosition = NONE;

    private static final class Page {
        final long[] expireTimes = new long[PAGE_SIZE];
        final int[] refs = new int[PAGE_SIZE];
        final long[] groupBounds = new long[GROUPS_PER_PAGE];
        long bound;
    }

    int size() {
        return size;
    }

    long memoryBytes() {
        return (long) size * (Long.BYTES + Integer.BYTES);
    }

    /** Makes sure that the next {@link #add} will need no memory. */
    void reserve() {
        if (size == pages.size() * PAGE_SIZE) {
            pages.add(new Page());
        }
    }

    /** Returns the new position. */
    int add(int ref, long expireAt) {
        set(size, ref, expireAt);
        return size++;
    }

    void set(int position, int ref, long expireAt) {
        Page page = pages.get(position / PAGE_SIZE);
        int at = position % PAGE_SIZE;
        page.refs[at] = ref;
        page.expireTimes[at] = expireAt;
        page.groupBounds[at / GROUP_SIZE] = Math.min(page.groupBounds[at / GROUP_SIZE], expireAt);
        page.bound = Math.min(page.bound, expireAt);
    }

    int ref(int position) {
        return pages.get(position / PAGE_SIZE).refs[position % PAGE_SIZE];
    }

    long expireAt(int position) {
        return pages.get(position / PAGE_SIZE).expireTimes[position % PAGE_SIZE];
    }

    /** Removes a position by moving the last entry into it, and returns that entry's ref. */
    int remove(int position) {
        int last = --size;
        int movedRef = ref(last);
        set(position, movedRef, expireAt(last));
        if (size < (pages.size() - 2) * PAGE_SIZE) {
            pages.remove(pages.size() - 1);
        }
        return movedRef;
    }

    /**
     * Returns the next position whose expire time is before {@code now}, which the caller must
     * remove. Returns {@link #NONE} at the end of a pass; the next call begins another.
     */
    int nextDue(long now) {
        int position = searchPosition == NONE ? size - 1 : Math.min(searchPosition, size - 1);
        while (position >= 0) {
            Page page = pages.get(position / PAGE_SIZE);
            int at = position % PAGE_SIZE;
            if (page.bound >= now) {
                position -= at + 1;
            } else if (page.groupBounds[at / GROUP_SIZE] >= now) {
                position -= at % GROUP_SIZE + 1;
            } else if (page.expireTimes[at] < now) {
                searchPosition = position;
                return position;
            } else {
                if (at % GROUP_SIZE == 0) {
                    tightenBounds(page, position);
                }
                position--;
            }
        }
        searchPosition = NONE;
        return NONE;
    }

    /** Estimates the average TTL from evenly spaced samples. */
    long averageTtlMillis(long now) {
        int samples = Math.min(size, TTL_SAMPLES);
        long average = 0;
        for (long i = 0; i < samples; i++) {
            average += Math.max(expireAt((int) (i * size / samples)) - now, 0) / samples;
        }
        return average;
    }

    private void tightenBounds(Page page, int groupStart) {
        int at = groupStart % PAGE_SIZE;
        page.groupBounds[at / GROUP_SIZE] =
                min(page.expireTimes, at, at + Math.min(GROUP_SIZE, size - groupStart));
        int usedGroups = Arithmetic.ceilDiv(size - (groupStart - at), GROUP_SIZE);
        page.bound = min(page.groupBounds, 0, Math.min(usedGroups, GROUPS_PER_PAGE));
    }

    private static long min(long[] values, int from, int to) {
        long least = Long.MAX_VALUE;
        for (int i = from; i < to; i++) {
            least = Math.min(least, values[i]);
        }
        return least;
    }
}
