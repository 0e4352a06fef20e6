package dev.aeloop.server.storage.pages;

import static dev.aeloop.server.storage.pages.PageHeader.FROZEN_ROOT;
import static dev.aeloop.server.storage.pages.PageHeader.KEEPER;
import static dev.aeloop.server.storage.pages.Pages.NONE;

import dev.aeloop.server.storage.slab.Budget;

/**
 * Copy-on-write, by which a snapshot reads a value as it was while commands go on changing it. The
 * frozen value is paired with a <i>keeper</i>, a ring that the snapshot owns. A page is copied into
 * that ring before its first change, and a page that is freed moves there.
 *
 * <p>Each snapshot has a new generation, and a page that is stamped with it needs no more care: it
 * is new, copied or saved. So neither freezing nor thawing has to visit a value's pages.
 */
final class FrozenPages {
    int generation;
    boolean hasLostPage;

    private final PageStore store;
    private int frozenCount;

    FrozenPages(PageStore store) {
        this.store = store;
    }

    void beginSnapshot() {
        generation++;
        hasLostPage = false;
    }

    void freeze(int root, int keeper) {
        assert store.link(root, KEEPER) == NONE : "a value was frozen twice";
        store.setLink(root, KEEPER, keeper);
        store.setLink(keeper, FROZEN_ROOT, root);
        frozenCount++;
    }

    /** Returns the keeper of a value, or {@link Pages#NONE} unless it is frozen. */
    int keeperOf(int root) {
        return frozenCount == 0 || root == NONE ? NONE : store.link(root, KEEPER);
    }

    /** Releases a ring, which may be a frozen value or a keeper. */
    void release(int root) {
        int keeper = store.link(root, KEEPER);
        int frozenRoot = store.link(root, FROZEN_ROOT);
        if (keeper != NONE) {
            store.setLink(keeper, FROZEN_ROOT, NONE);
            store.merge(keeper, root);
            frozenCount--;
            return;
        }
        if (frozenRoot != NONE) {
            store.setLink(frozenRoot, KEEPER, NONE);
            frozenCount--;
        }
        store.releaseRing(root);
    }

    /** Returns the block that holds a page as it was. */
    long block(int page) {
        boolean isStamped = store.table.generation(page) == generation;
        assert !isStamped || store.table.copy(page) != NONE : "a page is read after it was saved";
        assert !store.has(page, PageHeader.INDEX) : "a snapshot reads an index";
        return store.table.block(isStamped ? store.table.copy(page) : page);
    }

    /**
     * Called before a page changes. If that needs a copy and there is no room, the snapshot is
     * lost.
     */
    void beforeEdit(int keeper, int page) {
        if (store.table.generation(page) == generation || store.has(page, PageHeader.INDEX)) {
            return;
        }
        int length = store.lengthAt(store.table.block(page));
        int flags = store.has(page, PageHeader.SPLIT) ? PageHeader.SPLIT : 0;
        int copy = NONE;
        Budget budget = store.memory.budget();
        budget.beginEssential();
        try {
            copy = store.create(length, length, flags);
            store.memory.move(
                    store.table.block(page) + PageHeader.BYTES,
                    store.table.block(copy) + PageHeader.BYTES,
                    length - PageHeader.BYTES);
            store.add(keeper, copy);
        } catch (OutOfMemoryError e) {
            hasLostPage = true;
        } finally {
            budget.endEssential();
        }
        store.table.setCopy(page, generation, copy);
    }

    /** Takes a page that has left its value's ring, if the snapshot needs it, and tells whether. */
    boolean keep(int keeper, int page) {
        boolean isStamped = store.table.generation(page) == generation;
        if (store.has(page, PageHeader.INDEX) || (isStamped && store.table.copy(page) == NONE)) {
            return false;
        }
        // If it has a copy, only its number is needed. That must not be reused meanwhile.
        store.set(page, PageHeader.KEPT, true);
        store.add(keeper, page);
        return true;
    }

    void markSaved(int keeper, int page) {
        int copy = store.table.generation(page) == generation ? store.table.copy(page) : NONE;
        if (copy != NONE) {
            store.remove(keeper, copy);
            store.destroy(copy);
        }
        if (store.has(page, PageHeader.KEPT) || store.link(keeper, FROZEN_ROOT) == NONE) {
            store.remove(keeper, page);
            store.destroy(page);
        } else {
            store.table.setCopy(page, generation, NONE);
        }
    }
}
