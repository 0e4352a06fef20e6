package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;

/**
 * The current {@code list-max-listpack-size}, which limits both a chunk and a list that is reported
 * as a {@code listpack}.
 */
public final class ListChunkLimit {
    private static final int LEAST_BYTES = 4096;
    private static final int MAX_DOUBLINGS = 4;

    /** The byte limit when the setting counts elements. It keeps edits quick. */
    private static final int COUNTED_CHUNK_BYTES = 8192;

    /** What a listpack holds besides its elements. */
    private static final int LISTPACK_OVERHEAD_BYTES = 7;

    private int maxCount;
    private int maxBytes;

    public ListChunkLimit(Config config) {
        Runnable update = () -> set(config.get(Settings.LIST_MAX_LISTPACK_SIZE));
        update.run();
        config.onChange(Settings.LIST_MAX_LISTPACK_SIZE, update);
    }

    int maxCount() {
        return maxCount;
    }

    /** Returns the limit in bytes, which is a power of two and so a size class. */
    int maxBytes() {
        return maxBytes;
    }

    boolean fitsListpack(long count, long bytes) {
        return count <= maxCount && bytes + LISTPACK_OVERHEAD_BYTES <= maxBytes;
    }

    boolean fitsHalfListpack(long count, long bytes) {
        return count <= maxCount / 2 && bytes + LISTPACK_OVERHEAD_BYTES <= maxBytes / 2;
    }

    private void set(int size) {
        maxCount = size < 0 ? Integer.MAX_VALUE : Math.max(size, 1);
        maxBytes =
                size < 0
                        ? LEAST_BYTES << Math.min(-(size + 1), MAX_DOUBLINGS)
                        : COUNTED_CHUNK_BYTES;
    }
}
