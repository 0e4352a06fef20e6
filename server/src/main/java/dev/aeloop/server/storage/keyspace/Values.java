package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.storage.pages.PageStore;
import dev.aeloop.server.storage.pages.Pages;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The values that are in use. They form a stack: a command or a loader takes a {@link #mark}, and
 * {@link #closeTo} then ends all that it opened and releases all that it created but did not store.
 * So no path through a command can leak one. Each key has at most one open value.
 */
public final class Values {
    /** More than this many are searched through a map. */
    private static final int MAX_SEARCHED = 16;

    /** As many as a batch of requests prefetches. */
    private static final int MAX_POOLED = 32;

    private final PageStore store;
    private final List<OpenValue> open = new ArrayList<>();
    private final Map<Type, Deque<OpenValue>> pools = new EnumMap<>(Type.class);
    private Value.Factory factory =
            (type, pages) -> {
                throw new IllegalStateException("no class is defined for " + type);
            };

    /** By the address of its entry, each open value that {@link #find} has had to map. */
    private @Nullable Map<Long, OpenValue> byEntry;

    private int mappedCount;

    Values(PageStore store) {
        this.store = store;
    }

    /** Sets the factory of all types but strings. */
    public void define(Value.Factory collections) {
        factory = collections;
    }

    /** Returns a new, empty value that has no key. */
    public <T extends Value> T create(Type type, Class<T> valueClass) {
        return valueClass.cast(create(type));
    }

    public Value create(Type type) {
        OpenValue created = push(type);
        created.create();
        return created.value;
    }

    /** Returns a new value that has no key, and equals another. */
    public Value copy(Value value) {
        Value copy = create(value.type());
        Pages from = value.pages();
        if (from.isRootAlone()) {
            int length = from.length(Pages.ROOT);
            long to = copy.pages().resize(Pages.ROOT, length);
            store.memory().move(from.read(Pages.ROOT), to, length);
            copy.load();
        } else {
            from.reserve(from.pageBytes());
            value.copyTo(copy);
        }
        return copy;
    }

    /** Releases a value that has no key now, for a command that creates many. */
    public void release(Value detached) {
        OpenValue found = of(detached);
        if (found.entry() != 0) {
            throw new IllegalStateException("a stored value is released");
        }
        found.close();
    }

    public int mark() {
        return open.size();
    }

    /** Closes the values that were opened or created since {@link #mark} returned this. */
    public void closeTo(int mark) {
        while (open.size() > mark) {
            OpenValue last = open.remove(open.size() - 1);
            last.close();
            Deque<OpenValue> pool = requireNonNull(pools.get(last.value.type()));
            if (pool.size() < MAX_POOLED) {
                pool.push(last);
            }
        }
        if (byEntry != null) {
            byEntry = null;
            mappedCount = 0;
        }
    }

    Value.Factory factory() {
        return factory;
    }

    /**
     * Returns a view over some pages that is not tracked, and must be {@link Value#load loaded}.
     */
    Value newView(Type type, Pages pages) {
        return type == Type.STRING ? new StringValue(pages) : factory.create(type, pages);
    }

    /** Opens an entry's value, which must not be open. */
    OpenValue open(KeyTable table, int ref, int hash) {
        OpenValue opened = push(table.type(ref));
        opened.open(table, ref, hash);
        return opened;
    }

    /** Returns an entry's open value, or null if it has none. */
    @Nullable OpenValue find(KeyTable table, int ref) {
        return open.isEmpty() ? null : find(table.address(ref));
    }

    private @Nullable OpenValue find(long entry) {
        if (open.size() - mappedCount > MAX_SEARCHED) {
            mapAll();
        }
        for (int i = open.size() - 1; i >= mappedCount; i--) {
            if (open.get(i).entry() == entry) {
                return open.get(i);
            }
        }
        OpenValue mapped = byEntry == null ? null : byEntry.get(entry);
        return mapped != null && mapped.entry() == entry ? mapped : null;
    }

    private void mapAll() {
        byEntry = byEntry == null ? new HashMap<>() : byEntry;
        for (; mappedCount < open.size(); mappedCount++) {
            entryChanged(open.get(mappedCount));
        }
    }

    /** Called when an open value has got another entry. */
    void entryChanged(OpenValue value) {
        if (byEntry != null) {
            byEntry.put(value.entry(), value);
        }
    }

    OpenValue of(Value value) {
        for (int i = open.size() - 1; i >= 0; i--) {
            if (open.get(i).value == value) {
                return open.get(i);
            }
        }
        throw new IllegalStateException("a value is used after it was closed");
    }

    /** Returns those that were opened since a mark. */
    List<OpenValue> since(int mark) {
        return open.subList(mark, open.size());
    }

    /** Tells whether a stored value is open, so that no entry may move. */
    boolean hasStored() {
        for (int i = 0; i < open.size(); i++) {
            if (open.get(i).holdsEntry()) {
                return true;
            }
        }
        return false;
    }

    private OpenValue push(Type type) {
        OpenValue value = pools.computeIfAbsent(type, unused -> new ArrayDeque<>()).poll();
        if (value == null) {
            var pages = new Pages(store);
            value = new OpenValue(this, pages, newView(type, pages));
        }
        open.add(value);
        return value;
    }
}
