package dev.aeloop.server.storage.pages;

import dev.aeloop.server.storage.slab.NativeMemory;
import dev.aeloop.server.storage.slab.OutOfNativeMemoryError;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Pages for testing a structure alone. Closing it fails if a page has lost its owner. */
public final class TestPages implements AutoCloseable {
    public final NativeMemory memory;
    public final PageStore store;
    private final List<Pages> created = new ArrayList<>();

    public TestPages(boolean tiny) {
        memory = tiny ? NativeMemory.tiny() : new NativeMemory();
        store = new PageStore(memory);
    }

    /** Returns an empty value, which is released on closing. */
    public Pages create() {
        Pages pages = new Pages(store).create();
        created.add(pages);
        return pages;
    }

    /** Runs an operation while one allocation in so many fails, and tells whether it finished. */
    public boolean attempt(Random random, int oneIn, Runnable operation) {
        memory.failWhen(() -> random.nextInt(oneIn) == 0);
        try {
            operation.run();
            return true;
        } catch (OutOfNativeMemoryError e) {
            return false;
        } finally {
            memory.failWhen(null);
        }
    }

    /** Does what may happen between commands: frees what was released, and moves blocks. */
    public void tidy() {
        store.freePending(Integer.MAX_VALUE);
        store.sweepPins();
        for (boolean more = true; more; ) {
            more = memory.compact(Integer.MAX_VALUE);
        }
    }

    /** Freezes a value as a snapshot does. Only one may be frozen at a time. */
    public Frozen freeze(Pages live) {
        store.beginSnapshot();
        Pages keeper = create();
        keeper.markKept();
        keeper.freeze(live.rootPage());
        live.allowEdits();
        Pages view = new Pages(store).pointAtFrozen(live.rootPage(), keeper.rootPage());
        return new Frozen(view, keeper, live);
    }

    /** The view shows the value as it was, until this is closed. */
    public record Frozen(Pages view, Pages keeper, Pages live) implements AutoCloseable {
        @Override
        public void close() {
            keeper.release();
            if (live.rootPage() != Pages.NONE) {
                live.allowEdits();
            }
        }
    }

    @Override
    public void close() {
        created.forEach(Pages::release);
        try (memory) {
            store.close();
        }
    }
}
