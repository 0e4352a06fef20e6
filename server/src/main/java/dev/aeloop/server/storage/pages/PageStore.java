package dev.aeloop.server.storage.pages;

import static dev.aeloop.server.storage.pages.PageHeader.ALLOCATOR_MASK;
import static dev.aeloop.server.storage.pages.PageHeader.LENGTH_SHIFT;
import static dev.aeloop.server.storage.pages.PageHeader.NEXT;
import static dev.aeloop.server.storage.pages.PageHeader.PREVIOUS;
import static dev.aeloop.server.storage.pages.Pages.NONE;

import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.storage.slab.Slabs;

/**
 * Holds all of a server's pages. Each is in a ring: that of a value, which works on it through
 * {@link Pages}, or the one of released pages. Releasing a value only joins two rings, and {@link
 * #freePending} then frees its pages a few at a time.
 *
 * <p>Here a page's length includes its {@link PageHeader}.
 */
public final class PageStore implements AutoCloseable {
    final NativeMemory memory;
    final PageTable table;
    final Pins pins;
    final FrozenPages frozen = new FrozenPages(this);

    private final Slabs slabs;

    /** The released page that is freed last. The one after it is freed next. */
    private int lastPending = NONE;

    private long pendingBytes;
    private int pendingCount;
    private long keptBytes;

    public PageStore(NativeMemory memory) {
        this.memory = memory;
        slabs = Slabs.forPages(memory, this::moved);
        table = new PageTable(memory, slabs);
        pins = new Pins(memory, slabs);
    }

    public NativeMemory memory() {
        return memory;
    }

    /** Counts every page and the page table, whoever needs them. */
    public long blockBytes() {
        return slabs.liveBytes();
    }

    /** Counts the pages that have an owner, with their share of the page table. */
    public long ownedBytes() {
        return slabs.liveBytes() - table.unusedBytes() - pendingBytes - keptBytes - lentBytes();
    }

    /** Counts the pages that were released, and are yet to be freed. */
    public long pendingBytes() {
        return pendingBytes;
    }

    /** Counts the values that were released, and are yet to be freed. */
    public int pendingCount() {
        return pendingCount;
    }

    /** Counts the pages that only a snapshot still needs. */
    public long keptBytes() {
        return keptBytes;
    }

    /** Counts the blocks that only unsent replies still need. */
    public long lentBytes() {
        return pins.abandonedBytes();
    }

    /** Starts a snapshot, during which each value may be {@linkplain Pages#freeze frozen} once. */
    public void beginSnapshot() {
        frozen.beginSnapshot();
    }

    /** Tells whether a frozen page was changed since then, with no memory for its copy. */
    public boolean hasLostFrozenPage() {
        return frozen.hasLostPage;
    }

    /**
     * Frees up to so many released pages, and tells whether more are left. Lazy views of released
     * strings are then invalid.
     */
    public boolean freePending(int maxPages) {
        for (int i = 0; i < maxPages && lastPending != NONE; i++) {
            int page = link(lastPending, NEXT);
            pendingBytes -= bytes(page);
            pendingCount -= has(page, PageHeader.ROOT) ? 1 : 0;
            if (page == lastPending) {
                lastPending = NONE;
            }
            unlink(page);
            destroy(page);
        }
        return lastPending != NONE;
    }

    /**
     * Takes back the blocks of replies that have been sent, and tells whether any is still lent.
     */
    public boolean sweepPins() {
        return pins.sweep();
    }

    /**
     * Frees all memory. No reply may still be reading it. With assertions on, it then fails if a
     * value was never released.
     */
    @Override
    public void close() {
        long leakedBytes = ownedBytes() + keptBytes;
        slabs.close();
        assert leakedBytes == 0 : leakedBytes + " bytes of pages were never released";
    }

    /** Creates a page that is a ring by itself. */
    int create(int length, int capacity, int flags) {
        long block = slabs.allocate(capacity);
        int page;
        try {
            page = table.add();
        } catch (OutOfMemoryError e) {
            slabs.free(block);
            throw e;
        }
        table.setBlock(page, block);
        table.setCopy(page, frozen.generation, NONE);
        memory.putInt(block, memory.getInt(block) | flags | (length << LENGTH_SHIFT));
        memory.putInt(block + PageHeader.NUMBER, page);
        memory.putInt(block + PREVIOUS, page);
        memory.putInt(block + NEXT, page);
        return page;
    }

    int createRoot(int length, int capacity) {
        int root = create(length, capacity, PageHeader.ROOT);
        long block = table.block(root);
        memory.putLong(block + PageHeader.RING_BYTES, bytes(root));
        memory.putInt(block + PageHeader.KEEPER, NONE);
        memory.putInt(block + PageHeader.FROZEN_ROOT, NONE);
        return root;
    }

    /** Frees a page that is in no ring. */
    void destroy(int page) {
        pins.free(table.block(page));
        table.remove(page);
    }

    int lengthAt(long block) {
        return memory.getInt(block) >>> LENGTH_SHIFT;
    }

    int capacityAt(long block) {
        return slabs.blockBytes(block);
    }

    void setLengthAt(long block, int length) {
        int flags = memory.getInt(block) & ((1 << LENGTH_SHIFT) - 1);
        memory.putInt(block, flags | (length << LENGTH_SHIFT));
    }

    /**
     * Moves a page of a root's ring to a new block, with as much of it as fits, and returns that.
     */
    long relocate(int root, int page, int capacity) {
        long block = slabs.allocate(capacity);
        long old = table.block(page);
        int growth = slabs.blockBytes(block) - slabs.blockBytes(old);
        int allocatorBits = memory.getInt(block);
        memory.move(old, block, Math.min(lengthAt(old), capacity));
        int others = memory.getInt(old) & ~(ALLOCATOR_MASK | PageHeader.PINNED);
        memory.putInt(block, allocatorBits | others);
        table.setBlock(page, block);
        pins.free(old);
        count(root, growth);
        return block;
    }

    /** Shortens a page, and moves it to a block of that size if there is memory for one. */
    long shrink(int root, int page, int length) {
        long block = table.block(page);
        setLengthAt(block, length);
        try {
            return Slabs.roundUp(length) == capacityAt(block)
                    ? block
                    : relocate(root, page, length);
        } catch (OutOfMemoryError e) {
            return block; // Removing must work on a full server.
        }
    }

    boolean has(int page, int flag) {
        return (memory.getInt(table.block(page)) & flag) != 0;
    }

    void set(int page, int flag, boolean on) {
        long block = table.block(page);
        memory.putInt(block, on ? memory.getInt(block) | flag : memory.getInt(block) & ~flag);
    }

    /** Reads one of the page numbers in a page's header. */
    int link(int page, int field) {
        return memory.getInt(table.block(page) + field);
    }

    void setLink(int page, int field, int target) {
        memory.putInt(table.block(page) + field, target);
    }

    long ringBytes(int root) {
        return memory.getLong(table.block(root) + PageHeader.RING_BYTES);
    }

    /** Adds a page that is a ring by itself to a root's ring. */
    void add(int root, int page) {
        join(root, page);
        count(root, bytes(page));
    }

    /** Takes a page out of a root's ring, and leaves it a ring by itself. */
    void remove(int root, int page) {
        unlink(page);
        count(root, -bytes(page));
    }

    /** Moves a whole ring into another, whose root then stands for both. */
    void merge(int root, int other) {
        count(root, ringBytes(other));
        set(other, PageHeader.ROOT, false);
        join(root, other);
    }

    /** Makes a root's ring count as {@link #keptBytes}. */
    void markKept(int root) {
        set(root, PageHeader.KEPT, true);
        keptBytes += ringBytes(root);
    }

    /** Leaves a whole ring to {@link #freePending}. */
    void releaseRing(int root) {
        keptBytes -= has(root, PageHeader.KEPT) ? ringBytes(root) : 0;
        pendingCount++;
        addPending(root, ringBytes(root));
    }

    /** Leaves a page that is a ring by itself to {@link #freePending}. */
    void releasePage(int page) {
        addPending(page, bytes(page));
    }

    private void addPending(int last, long bytes) {
        pendingBytes += bytes;
        if (lastPending == NONE) {
            lastPending = last;
        } else {
            // It goes first, while it is in the CPU's cache and before a large value that is there.
            join(lastPending, last);
        }
    }

    private int bytes(int page) {
        return slabs.blockBytes(table.block(page)) + PageTable.SLOT_BYTES;
    }

    private void count(int root, long bytes) {
        long block = table.block(root);
        long address = block + PageHeader.RING_BYTES;
        memory.putLong(address, memory.getLong(address) + bytes);
        if ((memory.getInt(block) & PageHeader.KEPT) != 0) {
            keptBytes += bytes;
        }
    }

    /** Puts the ring that ends with {@code last} after a page. */
    private void join(int page, int last) {
        int following = link(page, NEXT);
        int first = link(last, NEXT);
        setLink(page, NEXT, first);
        setLink(first, PREVIOUS, page);
        setLink(last, NEXT, following);
        setLink(following, PREVIOUS, last);
    }

    private void unlink(int page) {
        int previous = link(page, PREVIOUS);
        int next = link(page, NEXT);
        setLink(previous, NEXT, next);
        setLink(next, PREVIOUS, previous);
        setLink(page, PREVIOUS, page);
        setLink(page, NEXT, page);
    }

    private void moved(long unusedFrom, long to) {
        table.moved(to);
    }
}
