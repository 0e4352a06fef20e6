package dev.aeloop.server.storage.slab;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Arithmetic;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Allocates blocks of native memory, each known by a non-zero 32-bit ref. A new block is a freed
 * one of its size class, or else is cut from the newest slab. {@link #compact} empties sparse slabs
 * and frees them.
 *
 * <p>A block's first {@link #RESERVED_BITS} bits, little-endian, are the allocator's. One thread
 * must do everything, {@link #close} included.
 */
public final class Slabs implements AutoCloseable {
    public static final int MAX_BLOCK_BYTES = SizeClass.MAX_BYTES;

    /** A size class of 8 bits, and one that says that the block is free. */
    public static final int RESERVED_BITS = 9;

    private static final int NONE = 0;
    private static final int FREE = 1 << 8;
    private static final int ALIGNMENT_BITS = 3;
    private static final int OFFSET_BITS =
            Integer.numberOfTrailingZeros(Slab.MAX_BYTES) - ALIGNMENT_BITS;
    private static final int MAX_SLABS = 1 << (Integer.SIZE - OFFSET_BITS);

    // A free block holds the links of its class's list.
    private static final int NEXT = 8;
    private static final int PREVIOUS = 12;

    /** Compaction starts when over an eighth of the slabs is free. */
    private static final int WASTE_DIVISOR = 8;

    /** A read-only placeholder, so that {@link #touch} takes ref 0 with no branch. */
    private static final ByteBuffer NO_SLAB = ByteBuffer.allocateDirect(Slab.TOUCHED_BYTES);

    /** Called when compaction has moved a block. The old ref must not be used again. */
    public interface Owner {
        void moved(int fromRef, int toRef);
    }

    private final Budget budget;
    private final int[] firstFree = new int[SizeClass.COUNT];

    /** Number 0 is never used, so that no ref is 0. */
    private @Nullable Slab[] slabs = new Slab[2];

    /** The slabs' buffers again, which saves every access a step. */
    private ByteBuffer[] buffers = {NO_SLAB, NO_SLAB};

    private long[] addresses = {SlabMemory.addressOf(NO_SLAB), SlabMemory.addressOf(NO_SLAB)};
    private int newest;
    private long totalBytes;
    private long liveBytes;
    private long freeBytes;

    /** The slab that compaction is emptying, or 0. */
    private int draining;

    private int drainedBytes;

    public Slabs(Budget budget) {
        this.budget = budget;
    }

    /** Returns the bytes of all the slabs. */
    public long totalBytes() {
        return totalBytes;
    }

    /** Returns the bytes of the allocated blocks. */
    public long liveBytes() {
        return liveBytes;
    }

    /** Returns the buffer that holds a block, at {@link #offset}. */
    public ByteBuffer buffer(int ref) {
        return buffers[ref >>> OFFSET_BITS];
    }

    public static int offset(int ref) {
        return (ref & ((1 << OFFSET_BITS) - 1)) << ALIGNMENT_BITS;
    }

    public int blockBytes(int ref) {
        return SizeClass.bytes(sizeClass(ref));
    }

    /** Tells whether a block is just as large as {@link #allocate} would make it. */
    public boolean suits(int ref, int bytes) {
        return sizeClass(ref) == SizeClass.of(bytes);
    }

    /**
     * Prefetches the start of each block. The result only keeps the JIT from dropping the reads.
     * The shorter the loop, the more cache misses overlap: about three with a buffer's bounds
     * checks, and all of them with plain addresses.
     */
    public int touch(int[] refs, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            int start = offset(refs[i]);
            int acrossTwoLines = start | (Slab.CACHE_LINE_BYTES - 1);
            int last = start + Slab.TOUCHED_BYTES - Short.BYTES;
            int slab = refs[i] >>> OFFSET_BITS;
            sum +=
                    SlabMemory.peek(buffers, addresses, slab, acrossTwoLines)
                            + SlabMemory.peek(buffers, addresses, slab, last);
        }
        return sum;
    }

    /** Returns a block whose content, but for the reserved bits, is undefined. */
    public int allocate(int bytes) {
        int sizeClass = SizeClass.of(bytes);
        int blockBytes = SizeClass.bytes(sizeClass);
        int ref = firstFree[sizeClass];
        if (ref == NONE) {
            ref = cut(blockBytes);
        } else {
            unlink(ref, sizeClass);
        }
        buffer(ref).putInt(offset(ref), sizeClass);
        countLive(ref, blockBytes);
        return ref;
    }

    public void free(int ref) {
        int sizeClass = sizeClass(ref);
        int next = firstFree[sizeClass];
        buffer(ref).putInt(offset(ref), sizeClass | FREE);
        setLink(ref, NEXT, next);
        setLink(ref, PREVIOUS, NONE);
        if (next != NONE) {
            setLink(next, PREVIOUS, ref);
        }
        firstFree[sizeClass] = ref;
        freeBytes += SizeClass.bytes(sizeClass);
        countLive(ref, -SizeClass.bytes(sizeClass));
    }

    /** Moves or drops up to {@code maxBlocks} blocks, and tells whether work may be left. */
    public boolean compact(int maxBlocks, Owner owner) {
        if (draining == 0 && !chooseSlabToDrain()) {
            return false;
        }
        Slab slab = slab(draining);
        for (int i = 0; i < maxBlocks && drainedBytes < slab.cutBytes; i++) {
            int ref = ref(draining, drainedBytes);
            int blockBytes = blockBytes(ref);
            if ((slab.bytes.getInt(drainedBytes) & FREE) != 0) {
                unlink(ref, sizeClass(ref));
            } else {
                // The copy may land further on in this slab, and will then be moved again.
                int copy = allocate(blockBytes);
                buffer(copy).put(offset(copy), slab.bytes, drainedBytes, blockBytes);
                owner.moved(ref, copy);
                countLive(ref, -blockBytes);
            }
            drainedBytes += blockBytes;
        }
        if (drainedBytes == slab.cutBytes) {
            removeSlab(draining);
            draining = 0;
        }
        return true;
    }

    /** Frees every block at once. */
    @Override
    public void close() {
        for (int number = 0; number < slabs.length; number++) {
            if (slabs[number] != null) {
                removeSlab(number);
            }
        }
    }

    private void removeSlab(int number) {
        Slab slab = slab(number);
        slabs[number] = null;
        buffers[number] = NO_SLAB;
        addresses[number] = SlabMemory.addressOf(NO_SLAB);
        totalBytes -= slab.size();
        budget.count(-slab.size());
        slab.free();
    }

    private boolean chooseSlabToDrain() {
        long tolerated = Math.max(totalBytes / WASTE_DIVISOR, Slab.MIN_BYTES);
        // At the ceiling writes are refused until a slab is freed, so even one is worth the work.
        if (freeBytes <= (budget.isExhausted() ? Math.min(tolerated, Slab.MAX_BYTES) : tolerated)) {
            return false;
        }
        double most = 0;
        for (int number = 1; number < slabs.length; number++) {
            Slab slab = slabs[number];
            if (slab != null && slab.freedShare() > most) {
                most = slab.freedShare();
                draining = number;
            }
        }
        drainedBytes = 0;
        if (draining == newest) {
            newest = 0;
        }
        return true;
    }

    private int cut(int blockBytes) {
        Slab slab = slabs[newest];
        if (slab == null || slab.room() < blockBytes) {
            slab = addSlab();
        }
        int ref = ref(newest, slab.cutBytes);
        slab.cutBytes += blockBytes;
        return ref;
    }

    /** Slabs grow with the data, so that a small table stays small. */
    private Slab addSlab() {
        int number = 1;
        while (number < slabs.length && slabs[number] != null) {
            number++;
        }
        if (number == MAX_SLABS) {
            throw new OutOfMemoryError("a database's 32 GB of slabs are full");
        }
        if (number == slabs.length) {
            addresses = Arrays.copyOf(addresses, number * 2);
            buffers = Arrays.copyOf(buffers, number * 2);
            slabs = Arrays.copyOf(slabs, number * 2);
        }
        int size = Arithmetic.clamp(Long.highestOneBit(liveBytes), Slab.MIN_BYTES, Slab.MAX_BYTES);
        budget.requireRoom(size);
        Slab slab = new Slab(size);
        slabs[number] = slab;
        buffers[number] = slab.bytes;
        addresses[number] = SlabMemory.addressOf(slab.bytes);
        newest = number;
        totalBytes += size;
        budget.count(size);
        return slab;
    }

    private void unlink(int ref, int sizeClass) {
        int next = buffer(ref).getInt(offset(ref) + NEXT);
        int previous = buffer(ref).getInt(offset(ref) + PREVIOUS);
        if (previous == NONE) {
            firstFree[sizeClass] = next;
        } else {
            setLink(previous, NEXT, next);
        }
        if (next != NONE) {
            setLink(next, PREVIOUS, previous);
        }
        freeBytes -= SizeClass.bytes(sizeClass);
    }

    private void setLink(int ref, int link, int target) {
        buffer(ref).putInt(offset(ref) + link, target);
    }

    private void countLive(int ref, int bytes) {
        slab(ref >>> OFFSET_BITS).liveBytes += bytes;
        liveBytes += bytes;
    }

    private int sizeClass(int ref) {
        return Byte.toUnsignedInt(buffer(ref).get(offset(ref)));
    }

    private Slab slab(int number) {
        return requireNonNull(slabs[number]);
    }

    private static int ref(int slabNumber, int offset) {
        return (slabNumber << OFFSET_BITS) | (offset >>> ALIGNMENT_BITS);
    }
}
