package dev.aeloop.server.storage.index;

import static dev.aeloop.server.storage.pages.Pages.NONE;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.storage.pages.PagedBytes;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * The member pages of a table, in <i>slots</i> that are numbered from 1. A slot may have no page.
 * The slots with room for another entry are <i>open</i>, and are linked in a list.
 */
final class MemberDirectory {
    static final int STATE_BYTES = 4 * Integer.BYTES;

    // The state in the root.
    private static final int ARRAY = 0;
    private static final int COUNT = 4;
    private static final int FIRST_OPEN = 8;
    private static final int OPEN_COUNT = 12;

    // A slot.
    private static final int PAGE = 0;
    private static final int PREVIOUS_OPEN = 4;
    private static final int NEXT_OPEN = 8;
    private static final int SLOT_BYTES = 12;

    /** With more, an id would not be a positive int. */
    private static final int MAX_SLOTS = Integer.MAX_VALUE / MemberPage.PLACES;

    private final Pages pages;
    private final NativeMemory memory;
    private final int offsetInRoot;
    private final PagedBytes slots;
    private int count;

    // The last slot that was looked up, since a command uses a member's page several times.
    private int lastSlot;
    private int lastPage;

    MemberDirectory(Pages pages, int offsetInRoot) {
        this.pages = pages;
        this.offsetInRoot = offsetInRoot;
        memory = pages.memory();
        slots = new PagedBytes(pages, NONE);
    }

    void create() {
        memory.zero(pages.edit(ROOT) + offsetInRoot, STATE_BYTES);
        load();
    }

    void load() {
        long state = pages.read(ROOT) + offsetInRoot;
        slots.pointAt(memory.getInt(state + ARRAY));
        count = memory.getInt(state + COUNT);
        lastSlot = NONE;
    }

    int count() {
        return count;
    }

    int openCount() {
        return state(OPEN_COUNT);
    }

    /** Returns a slot's page, or {@link Pages#NONE}. */
    int page(int slot) {
        if (slot != lastSlot) {
            lastPage = get(slot, PAGE);
            lastSlot = slot;
        }
        return lastPage;
    }

    /** Returns the page that the slots start from. There must be at least one. */
    int arrayPage() {
        return state(ARRAY);
    }

    /** Returns the address of a slot's page number. */
    long pageAddress(int slot) {
        return slots.read((slot - 1) * SLOT_BYTES + PAGE);
    }

    void setPage(int slot, int page) {
        set(slot, PAGE, page);
        lastSlot = NONE;
    }

    /** Returns the open slot to fill next, or {@link Pages#NONE}. */
    int firstOpen() {
        return state(FIRST_OPEN);
    }

    int nextOpen(int slot) {
        return get(slot, NEXT_OPEN);
    }

    /** Adds an open slot with no page, and returns it. If that fails, nothing has changed. */
    int append() {
        if (count == MAX_SLOTS) {
            throw new OutOfMemoryError("a collection cannot have more members");
        }
        if (count == 0) {
            int array = pages.allocate(SLOT_BYTES);
            setState(ARRAY, array);
            slots.pointAt(array);
        } else {
            slots.resize((count + 1) * SLOT_BYTES);
        }
        setState(COUNT, ++count);
        setPage(count, NONE);
        open(count);
        return count;
    }

    /** Removes the last slot if it has no page, and tells whether it did. */
    boolean trim() {
        if (count == 0 || page(count) != NONE) {
            return false;
        }
        close(count);
        setState(COUNT, --count);
        if (count == 0) {
            slots.free();
        } else {
            slots.resize(count * SLOT_BYTES);
        }
        return true;
    }

    void open(int slot) {
        int next = firstOpen();
        set(slot, PREVIOUS_OPEN, NONE);
        set(slot, NEXT_OPEN, next);
        if (next != NONE) {
            set(next, PREVIOUS_OPEN, slot);
        }
        setState(FIRST_OPEN, slot);
        setState(OPEN_COUNT, openCount() + 1);
    }

    void close(int slot) {
        int previous = get(slot, PREVIOUS_OPEN);
        int next = nextOpen(slot);
        if (previous == NONE) {
            setState(FIRST_OPEN, next);
        } else {
            set(previous, NEXT_OPEN, next);
        }
        if (next != NONE) {
            set(next, PREVIOUS_OPEN, previous);
        }
        setState(OPEN_COUNT, openCount() - 1);
    }

    private int get(int slot, int field) {
        return memory.getInt(slots.read((slot - 1) * SLOT_BYTES + field));
    }

    private void set(int slot, int field, int value) {
        memory.putInt(slots.edit((slot - 1) * SLOT_BYTES + field), value);
    }

    private int state(int field) {
        return memory.getInt(pages.read(ROOT) + offsetInRoot + field);
    }

    private void setState(int field, int value) {
        memory.putInt(pages.edit(ROOT) + offsetInRoot + field, value);
    }
}
