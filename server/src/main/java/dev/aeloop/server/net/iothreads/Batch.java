package dev.aeloop.server.net.iothreads;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.resp.ParsedOffsets;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one thread has for another after a tick, in order. It owns its bytes, and is reused. */
final class Batch {
    private static final int FIRST_BLOCK_BYTES = 16 * 1024;
    private static final int MAX_KEPT_BLOCK_BYTES = 2 * 1024 * 1024;
    private static final int MAX_KEPT_PIECES = 8192;
    private static final byte[] NO_BYTES = {};

    /** One end of a client's connection. */
    interface Target {
        void take(Item piece);

        /** Is told that something of its has thrown. */
        void fail(Throwable cause);
    }

    /** Bytes or an action for one target. There may be one for each message, so it is small. */
    static final class Item {
        byte[] array = NO_BYTES;
        int offset;
        int length;

        /** Counts the bytes at the start which also ended the target's last piece. */
        int repeatedBytes;

        private @Nullable Target target;
        private @Nullable Runnable action;
        private @Nullable ParsedOffsets outline;
        private @Nullable ByteBuffer buffer;

        ParsedOffsets outline() {
            if (outline == null) {
                outline = new ParsedOffsets();
            }
            return outline;
        }

        /**
         * Returns a buffer that is this piece's own, since a nested tick may be serving another.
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

    /** Tells whether it keeps some output from leaving, by holding or by closing. */
    boolean withholds;

    private final List<Item> pieces = new ArrayList<>();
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
        Item piece = nextPiece();
        piece.setArray(block);
        piece.offset = usedBytes;
        piece.length = length;
        usedBytes += length;
        totalBytes += length;
        piece.target = target;
        count++;
        return piece;
    }

    void add(Target target, Runnable action) {
        Item piece = nextPiece();
        piece.target = target;
        piece.action = action;
        count++;
    }

    private Item nextPiece() {
        if (count == pieces.size()) {
            pieces.add(new Item());
        }
        return pieces.get(count);
    }

    boolean isEmpty() {
        return count == 0;
    }

    long totalBytes() {
        return totalBytes;
    }

    /** Delivers the pieces that are left. A tick nested in one of them may call it again. */
    void deliver() {
        while (delivered < count) {
            Item piece = pieces.get(delivered++);
            Target target = requireNonNull(piece.target);
            try {
                if (piece.action == null) {
                    target.take(piece);
                } else {
                    piece.action.run();
                }
            } catch (RuntimeException | OutOfMemoryError e) {
                target.fail(e);
            }
        }
    }

    /** Tells whether it has grown no more than is worth keeping for another use. */
    boolean isModest() {
        return pieces.size() <= MAX_KEPT_PIECES && block.length <= MAX_KEPT_BLOCK_BYTES;
    }

    void clear() {
        for (int i = 0; i < count; i++) {
            Item piece = pieces.get(i);
            piece.target = null;
            piece.action = null;
            if (piece.outline != null) {
                piece.outline.clear();
            }
            if (piece.array != block) {
                piece.setArray(NO_BYTES);
            }
        }
        withholds = false;
        usedBytes = 0;
        totalBytes = 0;
        count = 0;
        delivered = 0;
    }
}
