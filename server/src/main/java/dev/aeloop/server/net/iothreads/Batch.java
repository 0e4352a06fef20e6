package dev.aeloop.server.net.iothreads;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.resp.ParsedOffsets;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes and actions that one thread passes to another after a tick, in order. A batch has its
 * own copy of the bytes, and is reused.
 */
final class Batch {
    private static final int FIRST_BLOCK_BYTES = 16 * 1024;
    private static final int MAX_KEPT_BLOCK_BYTES = 2 * 1024 * 1024;
    private static final int MAX_KEPT_ITEMS = 8192;
    private static final byte[] NO_BYTES = {};

    /** One end of a client's connection. */
    interface Target {
        void take(Item item);

        /** Called when delivering one of this target's items throws. */
        void fail(Throwable cause);
    }

    /** Bytes or an action for one target. There may be one for each message, so it is small. */
    static final class Item {
        byte[] array = NO_BYTES;
        int offset;
        int length;

        /** How many bytes at the start were also sent at the end of the target's previous item. */
        int repeatedBytes;

        private @Nullable Target target;
        private @Nullable Runnable action;
        private @Nullable ParsedOffsets offsets;
        private @Nullable ByteBuffer buffer;

        ParsedOffsets offsets() {
            if (offsets == null) {
                offsets = new ParsedOffsets();
            }
            return offsets;
        }

        /**
         * Returns the bytes. Each item has its own buffer, since a nested tick may serve another.
         */
        ByteBuffer bytes() {
            if (buffer == null) {
                buffer = ByteBuffer.wrap(array);
            }
            return buffer.limit(offset + length).position(offset);
        }

        private void setArray(byte[] other) {
            if (array != other) {
                array = other;
                buffer = null;
            }
        }
    }

    /** Whether an action in this batch holds a connection's output or closes it. */
    boolean stopsOutput;

    private final List<Item> items = new ArrayList<>();
    private byte[] block = new byte[FIRST_BLOCK_BYTES];
    private int usedBytes;
    private long totalBytes;
    private int count;
    private int delivered;

    Item add(Target target, byte[] bytes, int offset, int length) {
        if (length > block.length - usedBytes) {
            block =
                    new byte
                            [Math.max(
                                    length,
                                    (int) Math.min(2L * block.length, MAX_KEPT_BLOCK_BYTES))];
            usedBytes = 0;
        }
        System.arraycopy(bytes, offset, block, usedBytes, length);
        Item item = nextItem();
        item.setArray(block);
        item.offset = usedBytes;
        item.length = length;
        usedBytes += length;
        totalBytes += length;
        item.target = target;
        count++;
        return item;
    }

    void add(Target target, Runnable action) {
        Item item = nextItem();
        item.target = target;
        item.action = action;
        count++;
    }

    private Item nextItem() {
        if (count == items.size()) {
            items.add(new Item());
        }
        return items.get(count);
    }

    boolean isEmpty() {
        return count == 0;
    }

    long totalBytes() {
        return totalBytes;
    }

    /** Delivers the remaining items. A tick nested in one of them may call this again. */
    void deliver() {
        while (delivered < count) {
            Item item = items.get(delivered++);
            Target target = requireNonNull(item.target);
            try {
                if (item.action == null) {
                    target.take(item);
                } else {
                    item.action.run();
                }
            } catch (RuntimeException | OutOfMemoryError e) {
                target.fail(e);
            }
        }
    }

    /** Tells whether it is small enough to keep for reuse. */
    boolean isWorthKeeping() {
        return items.size() <= MAX_KEPT_ITEMS && block.length <= MAX_KEPT_BLOCK_BYTES;
    }

    void clear() {
        for (int i = 0; i < count; i++) {
            Item item = items.get(i);
            item.target = null;
            item.action = null;
            if (item.offsets != null) {
                item.offsets.clear();
            }
            if (item.array != block) {
                item.setArray(NO_BYTES);
            }
        }
        stopsOutput = false;
        usedBytes = 0;
        totalBytes = 0;
        count = 0;
        delivered = 0;
    }
}
