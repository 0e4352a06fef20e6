package dev.aeloop.server.storage.index;

import dev.aeloop.server.base.bytes.Arithmetic;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Maps 32-bit hashes to refs: non-zero numbers by which the owner finds its entries. Several refs
 * may share a hash, so the owner compares the keys.
 *
 * <p>It uses extendible hashing. A directory maps a hash's leading bits to an {@link IndexSegment},
 * and segments split and merge one at a time, so no change touches more than a few thousand slots.
 * The whole table is ordered by hash, so a hash serves as a scan cursor that survives resizing.
 */
public final class HashIndex {
    /** Stands for no ref. */
    public static final int NONE = 0;

    /** A smaller table keeps no {@link #spare}, which would be too large a share of its memory. */
    private static final int MIN_DEPTH_WITH_SPARE = 4;

    private static final long MAX_HASH = 0xffff_ffffL;

    private IndexSegment[] directory = {new IndexSegment(0, IndexSegment.MIN_CAPACITY)};
    private int depth;
    private int size;
    private long capacity = IndexSegment.MIN_CAPACITY;

    /** No segment has more slots than this. */
    private int slotBound = directory[0].slots.length;

    /**
     * The last segment that was replaced. Its slots are reused, so that growing leaves less
     * garbage.
     */
    private @Nullable IndexSegment spare;

    public int size() {
        return size;
    }

    public long memoryBytes() {
        return capacity * Long.BYTES + (long) directory.length * Integer.BYTES;
    }

    /** Sizes an empty table for {@code count} refs, so that adding them splits few segments. */
    public void presize(int count) {
        int segments = Arithmetic.ceilDiv(count, IndexSegment.MAX_CAPACITY * 4 / 5);
        if (size > 0 || segments < 2) {
            return;
        }
        int newDepth = Integer.SIZE - Integer.numberOfLeadingZeros(segments - 1);
        IndexSegment[] filled = new IndexSegment[1 << newDepth];
        Arrays.setAll(filled, unused -> new IndexSegment(newDepth, IndexSegment.MAX_CAPACITY));
        directory = filled;
        depth = newDepth;
        capacity = (long) filled.length * IndexSegment.MAX_CAPACITY;
        slotBound = filled[0].slots.length;
    }

    /** Returns the {@code nth} ref with this hash, counting up from 0, or {@link #NONE}. */
    public int candidate(int hash, int nth) {
        IndexSegment segment = segmentOf(hash);
        long slot = segment.slots[segment.seek(hash) + nth];
        return IndexSegment.hashOf(slot) == hash ? (int) slot : NONE;
    }

    /**
     * Pulls each hash's home slot into the CPU cache. The caller keeps the meaningless result, so
     * that the JIT keeps the reads.
     */
    public long prefetch(int[] hashes, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            sum += prefetch(hashes[i]);
        }
        return sum;
    }

    long prefetch(int hash) {
        IndexSegment segment = segmentOf(hash);
        return segment.slots[segment.home(hash)];
    }

    public void add(int hash, int ref) {
        if (segmentOf(hash).isFull()) {
            grow(hash);
        }
        IndexSegment segment = segmentOf(hash);
        segment.add(hash, ref);
        slotBound = Math.max(slotBound, segment.slots.length);
        size++;
    }

    public void replace(int hash, int oldRef, int newRef) {
        IndexSegment segment = segmentOf(hash);
        segment.slots[segment.positionOf(hash, oldRef)] = IndexSegment.slot(hash, newRef);
    }

    public void remove(int hash, int ref) {
        segmentOf(hash).remove(hash, ref);
        size--;
        try {
            boolean mayShrink = true;
            while (mayShrink) {
                mayShrink = segmentOf(hash).isSparse() && shrink(hash);
            }
        } catch (OutOfMemoryError ignored) {
            // Ignored: deleting is how a full server recovers, and a sparse segment still works.
        }
    }

    /**
     * Visits about {@code count} refs, which must be positive, and returns the next cursor. A scan
     * starts and ends with cursor 0. A ref that stays in the table for a whole scan is visited
     * exactly once. The visitor must not change the table.
     */
    public long scan(long cursor, long count, IntConsumer visitor) {
        long visited = 0;
        int previousHash = 0;
        long from = cursor & MAX_HASH;
        while (from <= MAX_HASH) {
            IndexSegment segment = segmentOf((int) from);
            for (int at = segment.seek((int) from); at < segment.slots.length; at++) {
                long slot = segment.slots[at];
                if (slot != 0) {
                    if (visited++ >= count && IndexSegment.hashOf(slot) != previousHash) {
                        return slot >>> Integer.SIZE;
                    }
                    previousHash = IndexSegment.hashOf(slot);
                    visitor.accept((int) slot);
                }
            }
            from = (from | (MAX_HASH >>> segment.depth)) + 1;
        }
        return 0;
    }

    /** Returns a uniformly random ref, or {@link #NONE} if the table is empty. */
    public int random(RandomGenerator random) {
        if (size == 0) {
            return NONE;
        }
        // A random slot is usually in use, unless deleting in scan order has left a few segments
        // under a large directory. So give up once walking the segments would be as quick.
        for (long draws = capacity / IndexSegment.MAX_CAPACITY; draws > 0; draws--) {
            int index = random.nextInt(directory.length);
            IndexSegment segment = directory[index];
            int at = random.nextInt(slotBound);
            // A segment may fill several directory entries. Only its first counts, to keep the draw
            // uniform.
            if (index % span(segment) == 0 && at < segment.slots.length && segment.slots[at] != 0) {
                return (int) segment.slots[at];
            }
        }
        return segmentWithRank(random.nextInt(size)).random(random);
    }

    /** Returns an equal table that shares nothing with this one. */
    HashIndex copy() {
        var copy = new HashIndex();
        copy.directory = new IndexSegment[directory.length];
        for (int i = 0; i < directory.length; i += span(directory[i])) {
            Arrays.fill(copy.directory, i, i + span(directory[i]), directory[i].copy());
        }
        copy.depth = depth;
        copy.size = size;
        copy.capacity = capacity;
        copy.slotBound = slotBound;
        return copy;
    }

    private IndexSegment segmentOf(int hash) {
        return directory[directoryIndex(hash)];
    }

    /** Returns the segment that holds the ref at position {@code rank} in hash order. */
    private IndexSegment segmentWithRank(int rank) {
        int index = 0;
        for (int rest = rank; rest >= directory[index].size; index += span(directory[index])) {
            rest -= directory[index].size;
        }
        return directory[index];
    }

    private int directoryIndex(int hash) {
        return (int) (Integer.toUnsignedLong(hash) >>> (Integer.SIZE - depth));
    }

    private int span(IndexSegment segment) {
        return 1 << (depth - segment.depth);
    }

    private void grow(int hash) {
        IndexSegment full = segmentOf(hash);
        if (full.capacity < IndexSegment.MAX_CAPACITY) {
            resizeOnlySegment(full.capacity * 2);
            return;
        }
        int siblingHash = hash ^ (Integer.MIN_VALUE >>> full.depth);
        IndexSegment half = emptySegment(full.depth + 1).fill(hash, full);
        IndexSegment sibling =
                new IndexSegment(full.depth + 1, full.capacity).fill(siblingHash, full);
        if (full.depth == depth) {
            resizeDirectory(depth + 1);
        }
        install(hash, half);
        install(siblingHash, sibling);
        capacity += full.capacity;
        keepAsSpare(full);
    }

    private IndexSegment emptySegment(int segmentDepth) {
        IndexSegment old = spare;
        spare = null;
        return old == null
                ? new IndexSegment(segmentDepth, IndexSegment.MAX_CAPACITY)
                : old.emptied(segmentDepth);
    }

    private void keepAsSpare(IndexSegment replaced) {
        spare = replaced.depth >= MIN_DEPTH_WITH_SPARE ? replaced : null;
    }

    private boolean shrink(int hash) {
        IndexSegment sparse = segmentOf(hash);
        if (sparse.capacity == IndexSegment.MIN_CAPACITY) {
            return false;
        }
        if (sparse.depth == 0) {
            resizeOnlySegment(sparse.capacity / 2);
            return true;
        }
        int lastPrefixBit = Integer.MIN_VALUE >>> (sparse.depth - 1);
        IndexSegment low = segmentOf(hash & ~lastPrefixBit);
        IndexSegment high = segmentOf(hash | lastPrefixBit);
        if (low.depth != high.depth || low.size + high.size > sparse.capacity / 2) {
            return false;
        }
        install(hash, emptySegment(sparse.depth - 1).fill(hash, low, high));
        keepAsSpare(low);
        capacity -= sparse.capacity;
        if (Arrays.stream(directory).allMatch(segment -> segment.depth < depth)) {
            resizeDirectory(depth - 1);
        }
        return true;
    }

    private void resizeOnlySegment(int newCapacity) {
        // The directory may still have several entries, if there was no memory to halve it.
        Arrays.fill(directory, new IndexSegment(0, newCapacity).fill(0, directory[0]));
        capacity = newCapacity;
        slotBound = directory[0].slots.length;
    }

    private void resizeDirectory(int newDepth) {
        IndexSegment[] resized = new IndexSegment[1 << newDepth];
        for (int i = 0; i < resized.length; i++) {
            resized[i] = directory[newDepth > depth ? i / 2 : i * 2];
        }
        directory = resized;
        depth = newDepth;
    }

    private void install(int hash, IndexSegment segment) {
        int first = directoryIndex(hash) & -span(segment);
        Arrays.fill(directory, first, first + span(segment), segment);
        slotBound = Math.max(slotBound, segment.slots.length);
    }
}
