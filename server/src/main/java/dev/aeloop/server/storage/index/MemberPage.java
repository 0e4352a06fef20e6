package dev.aeloop.server.storage.index;

import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * The layout of a page with 64 places for entries.
 *
 * <pre>
 * page = a bit for each place that is taken | the end of each entry, in 16 bits | the entries
 * </pre>
 *
 * Both lists are in order of place, and leave out the free places, so a sparse page is short. The
 * caller makes the page long enough before it adds to it.
 */
final class MemberPage {
    static final int PLACES = Long.SIZE;
    static final int HEADER_BYTES = Long.BYTES;
    static final int END_BYTES = Short.BYTES;

    private static final int ENDS_IN_WORD = Long.BYTES / END_BYTES;
    private static final long ONE_IN_EACH_END = 0x0001_0001_0001_0001L;

    private final NativeMemory memory;

    MemberPage(NativeMemory memory) {
        this.memory = memory;
    }

    void clear(long page) {
        memory.putLong(page, 0);
    }

    long taken(long page) {
        return memory.getLong(page);
    }

    int usedBytes(long page) {
        int count = Long.bitCount(taken(page));
        return HEADER_BYTES + count * END_BYTES + start(page, count);
    }

    long entry(long page, int place) {
        long taken = taken(page);
        return endAt(page, Long.bitCount(taken)) + start(page, rank(taken, place));
    }

    int length(long page, int place) {
        int rank = rank(taken(page), place);
        return start(page, rank + 1) - start(page, rank);
    }

    /** Takes a free place, for an entry whose bytes are undefined. */
    void add(long page, int place, int length) {
        long taken = taken(page);
        int count = Long.bitCount(taken);
        int rank = rank(taken, place);
        int start = start(page, rank);
        long entry = endAt(page, count) + start;
        long end = endAt(page, rank);
        memory.move(entry, entry + END_BYTES + length, start(page, count) - start);
        memory.move(end, end + END_BYTES, (int) (entry - end));
        memory.putShort(end, start);
        addToEnds(page, rank, count + 1, length);
        memory.putLong(page, taken | (1L << place));
    }

    /** Adds bytes to an entry's end, or cuts them off if {@code growth} is negative. */
    void grow(long page, int place, int growth) {
        long taken = taken(page);
        int count = Long.bitCount(taken);
        int rank = rank(taken, place);
        int end = start(page, rank + 1);
        long rest = endAt(page, count) + end;
        memory.move(rest, rest + growth, start(page, count) - end);
        addToEnds(page, rank, count, growth);
    }

    void remove(long page, int place) {
        long taken = taken(page);
        int count = Long.bitCount(taken);
        int rank = rank(taken, place);
        int start = start(page, rank);
        int length = start(page, rank + 1) - start;
        int restBytes = start(page, count) - start - length;
        long entry = endAt(page, count) + start;
        long nextEnd = endAt(page, rank + 1);
        memory.move(nextEnd, nextEnd - END_BYTES, (int) (entry - nextEnd));
        memory.move(entry + length, entry - END_BYTES, restBytes);
        addToEnds(page, rank, count - 1, -length);
        memory.putLong(page, taken & ~(1L << place));
    }

    private void addToEnds(long page, int from, int to, int amount) {
        int rank = from;
        for (; rank + ENDS_IN_WORD <= to; rank += ENDS_IN_WORD) {
            long ends = endAt(page, rank);
            memory.putLong(ends, memory.getLong(ends) + ONE_IN_EACH_END * amount);
        }
        for (; rank < to; rank++) {
            long end = endAt(page, rank);
            memory.putShort(end, memory.getUnsignedShort(end) + amount);
        }
    }

    /** Returns the bytes of the first {@code rank} entries. */
    private int start(long page, int rank) {
        return rank == 0 ? 0 : memory.getUnsignedShort(endAt(page, rank - 1));
    }

    private static long endAt(long page, int rank) {
        return page + HEADER_BYTES + (long) rank * END_BYTES;
    }

    /** Counts the entries before a place. */
    private static int rank(long taken, int place) {
        return Long.bitCount(taken & ((1L << place) - 1));
    }
}
