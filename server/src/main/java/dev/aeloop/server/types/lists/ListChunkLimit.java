package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;

/** How much one chunk of a list may hold, by the current {@code list-max-listpack-size}. */
public final class ListChunkLimit {
    private static final int LEAST_BYTES = 4096;
    private static final int MAX_DOUBLINGS = 4;

    /** The byte limit when the setting counts elements. It keeps edits quick. */
    private static final int COUNTED_CHUNK_BYTES = 8192;

    private int maxCount;
    private int maxBytes;

    public ListChunkLimit(Config config) {
        Runnable update = () -> set(config.get(Settings.LIST_MAX_LISTPACK_SIZE));
        update.run();
        config.onChange(Settings.LIST_MAX_LISTPACK_SIZE, update);
    }

    int maxBytes() {
        return maxBytes;
    }

    boolean allows(int count, long bytes) {
        return count <= maxCount && bytes <= maxBytes;
    }

    private void set(int size) {
        maxCount = size < 0 ? Integer.MAX_VALUE : Math.max(size, 1);
        maxBytes =
                size < 0
                        ? LEAST_BYTES << Math.min(-(size + 1), MAX_DOUBLINGS)
                        : COUNTED_CHUNK_BYTES;
    }
}
