package dev.aeloop.server.storage.index;

import java.util.Arrays;
import java.util.random.RandomGenerator;

/**
 * The part of a {@link HashIndex} that holds the hashes with one prefix. It probes linearly and
 * keeps its slots in order of hash, so a miss ends early, and a split is one pass that reads no
 * key.
 */
final class IndexSegment {
    static final int MIN_CAPACITY = 8;
    static final int MAX_CAPACITY = 4096;

    private static final int TAIL_SLOTS = 8;

    /** How many leading bits its hashes share. */
    final int depth;

    /**
     * How many slots can be a hash's home slot. Spare slots follow, since probing does not wrap.
     */
    final int capacity;

    /**
     * Each has a hash in its high half and a ref in its low half, or is 0. The last is always 0,
     * which ends every probe.
     */
    long[] slots;

    int size;

    IndexSegment(int depth, int capacity) {
        this(depth, capacity, new long[capacity + TAIL_SLOTS]);
    }

    private IndexSegment(int depth, int capacity, long[] slots) {
        this.depth = depth;
        this.capacity = capacity;
        this.slots = slots;
    }

    static int hashOf(long slot) {
        return (int) (slot >>> Integer.SIZE);
    }

    static long slot(int hash, int ref) {
        return (long) hash << Integer.SIZE | Integer.toUnsignedLong(ref);
    }

    int home(int hash) {
        return (int) ((Integer.toUnsignedLong(hash << depth) * capacity) >>> Integer.SIZE);
    }

    /** Returns where the slots with this hash begin, or would begin. */
    int seek(int hash) {
        long least = Integer.toUnsignedLong(hash);
        int at = home(hash);
        while (slots[at] != 0 && (slots[at] >>> Integer.SIZE) < least) {
            at++;
        }
        return at;
    }

    int positionOf(int hash, int ref) {
        int at = seek(hash);
        while (slots[at] != slot(hash, ref)) {
            if (slots[at++] == 0) {
                throw new IllegalStateException("ref " + ref + " is not in the index");
            }
        }
        return at;
    }

    /** Returns a uniformly random ref. The segment must not be empty. */
    int random(RandomGenerator random) {
        long slot = 0;
        while (slot == 0) {
            slot = slots[random.nextInt(slots.length)];
        }
        return (int) slot;
    }

    boolean isFull() {
        return size * 5 >= capacity * 4;
    }

    boolean isSparse() {
        return size < capacity / 8;
    }

    void add(int hash, int ref) {
        int at = seek(hash);
        int free = at;
        while (slots[free] != 0) {
            free++;
        }
        keepLastSlotEmpty(free);
        System.arraycopy(slots, at, slots, at + 1, free - at);
        slots[at] = slot(hash, ref);
        size++;
    }

    void remove(int hash, int ref) {
        int hole = positionOf(hash, ref);
        while (slots[hole + 1] != 0 && home(hashOf(slots[hole + 1])) <= hole) {
            slots[hole] = slots[hole + 1];
            hole++;
        }
        slots[hole] = 0;
        size--;
    }

    /** Copies in the slots that share {@code hash}'s prefix. The sources must be in hash order. */
    IndexSegment fill(int hash, IndexSegment... sources) {
        int prefixMask = ~(-1 >>> depth);
        int next = 0;
        for (IndexSegment source : sources) {
            for (long slot : source.slots) {
                if (slot != 0 && ((hashOf(slot) ^ hash) & prefixMask) == 0) {
                    next = Math.max(next, home(hashOf(slot)));
                    keepLastSlotEmpty(next);
                    slots[next++] = slot;
                    size++;
                }
            }
        }
        return this;
    }

    /** Returns an empty segment that takes over this one's slots. */
    IndexSegment emptied(int newDepth) {
        Arrays.fill(slots, 0);
        return new IndexSegment(newDepth, capacity, slots);
    }

    IndexSegment copy() {
        var copy = new IndexSegment(depth, capacity);
        copy.slots = slots.clone();
        copy.size = size;
        return copy;
    }

    private void keepLastSlotEmpty(int aboutToFill) {
        if (aboutToFill == slots.length - 1) {
            slots = Arrays.copyOf(slots, slots.length + TAIL_SLOTS);
        }
    }
}
