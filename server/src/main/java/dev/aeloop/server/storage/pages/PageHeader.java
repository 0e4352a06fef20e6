package dev.aeloop.server.storage.pages;

import dev.aeloop.server.storage.slab.Slabs;

/**
 * The layout of a page's block.
 *
 * <pre>
 * page = flags and length | number | previous | next | content
 * root = flags and length | number | previous | next | bytes | keeper | frozen root | content
 * </pre>
 *
 * The pages of one value form a ring through its root, which counts their bytes.
 */
final class PageHeader {
    static final int NUMBER = 4;
    static final int PREVIOUS = 8;
    static final int NEXT = 12;
    static final int BYTES = 16;

    static final int RING_BYTES = 16;

    /** In the root of a frozen value: the root of the ring that keeps its old pages. */
    static final int KEEPER = 24;

    /** In a keeper's root: the root of the value that it froze, until that is released. */
    static final int FROZEN_ROOT = 28;

    static final int ROOT_BYTES = 32;

    /** A reply may still be reading the block. */
    static final int PINNED = 1 << Slabs.RESERVED_BITS;

    /** No snapshot reads the page. */
    static final int INDEX = PINNED << 1;

    /** The page is a keeper's root, or was freed by a frozen value and is in the keeper's ring. */
    static final int KEPT = PINNED << 2;

    static final int ROOT = PINNED << 3;

    /** The content is the directory of a {@link PagedBytes}. */
    static final int SPLIT = PINNED << 4;

    /** The length, which includes the header, lies above the flags. */
    static final int LENGTH_SHIFT = Slabs.RESERVED_BITS + 5;

    static final int ALLOCATOR_MASK = PINNED - 1;

    private PageHeader() {}
}
