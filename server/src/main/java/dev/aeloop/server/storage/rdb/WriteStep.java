package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.packed.Items;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * The output of an {@link RdbCodec} for one step of writing a value. It limits the work of the
 * step, and defers a long string, with whatever follows it, to later steps.
 */
public final class WriteStep {
    /** A value that is being written, with its position so far. */
    public interface Source {
        /** Writes while the step {@link WriteStep#hasRoom}, and tells whether more remains. */
        boolean writeTo(WriteStep step);
    }

    private static final int STEP_BYTES = 32 << 10;

    /** What an element costs besides its bytes: mostly the cache miss of finding it. */
    private static final int ELEMENT_BYTES = 8;

    /** What is left of some bytes that later steps write. */
    private record Deferred(Bytes rest, boolean isLastRead) {}

    private final Queue<Deferred> backlog;
    private RdbOutput out;
    private long room = STEP_BYTES;

    private WriteStep(RdbOutput out, Queue<Deferred> backlog) {
        this.out = out;
        this.backlog = backlog;
    }

    public static ValueWriter writer(RdbType rdbType, Source source) {
        return new Writer(rdbType, source);
    }

    public boolean hasRoom() {
        return room > 0;
    }

    public void length(long length) {
        out.length(length);
        room -= ELEMENT_BYTES;
    }

    /** Writes the low bytes of a number, lowest first. */
    public void fixed(long value, int width) {
        out.fixed(value, width);
        room -= width;
    }

    /** Writes an RDB string, on the terms of {@link #raw}. */
    public void string(Bytes string) {
        if (isDeferred(string)) {
            length(string.length());
            raw(string);
        } else {
            out.string(string);
            markSaved(string, string.length());
            room -= ELEMENT_BYTES + string.length();
        }
    }

    /** Writes an item as an RDB string. Only a long one is copied through {@code view}. */
    public void item(Items items, long item, Bytes view) {
        if (items.isInteger(item)) {
            string(items.integer(item));
            return;
        }
        int length = items.length(item);
        if (out.tryShortString(items, item, length)) {
            room -= ELEMENT_BYTES + length;
        } else {
            string(items.read(item, view));
        }
    }

    /** Writes the RDB string that spells an integer. */
    public void string(long value) {
        out.string(value);
        room -= 2 * ELEMENT_BYTES;
    }

    /**
     * Writes plain bytes. The view may be reused at once, but a lazy view's source, and bytes over
     * 128 KB, must stay unchanged until the value is written. The source is {@linkplain
     * Bytes.Source#markSaved marked as saved}, so a snapshot cannot read it again.
     */
    public void raw(Bytes bytes) {
        raw(bytes, true);
    }

    /** Does as {@link #raw}, for bytes that may be read again. */
    public void rawShared(Bytes bytes) {
        raw(bytes, false);
    }

    private void raw(Bytes bytes, boolean isLastRead) {
        if (isDeferred(bytes)) {
            queueWhatFollowed();
            backlog.add(new Deferred(bytes.slice(0, bytes.length(), new Bytes()), isLastRead));
            out = new RdbOutput(false);
        } else {
            out.raw(bytes);
            if (isLastRead) {
                markSaved(bytes, bytes.length());
            }
        }
        room -= bytes.length();
    }

    /** A step that cannot stop, as within one command of a stream, defers shorter strings too. */
    private boolean isDeferred(Bytes bytes) {
        return bytes.length() > RdbOutput.MAX_COMPRESSED_BYTES
                || (room < -RdbOutput.MAX_COMPRESSED_BYTES && bytes.source() != null);
    }

    private static void markSaved(Bytes bytes, int count) {
        Bytes.Source source = bytes.source();
        if (source != null) {
            source.markSaved(bytes.sourceOffset(), count);
        }
    }

    private void queueWhatFollowed() {
        if (!backlog.isEmpty() && out.size() > 0) {
            backlog.add(new Deferred(out.view(), true));
        }
    }

    private static final class Writer implements ValueWriter {
        private final RdbType rdbType;
        private final Source source;
        private final Queue<Deferred> backlog = new ArrayDeque<>(0);
        private boolean sourceHasMore = true;

        Writer(RdbType rdbType, Source source) {
            this.rdbType = rdbType;
            this.source = source;
        }

        @Override
        public int type() {
            return rdbType.code();
        }

        @Override
        public boolean writeSome(RdbOutput out) {
            Deferred first = backlog.peek();
            if (first != null) {
                Bytes rest = first.rest;
                int count = Math.min(rest.length(), STEP_BYTES);
                out.raw(rest, 0, count);
                if (first.isLastRead) {
                    markSaved(rest, count);
                }
                rest.slice(count, rest.length() - count, rest);
                if (rest.length() == 0) {
                    backlog.remove();
                }
            } else if (sourceHasMore) {
                var step = new WriteStep(out, backlog);
                sourceHasMore = source.writeTo(step);
                step.queueWhatFollowed();
            }
            return sourceHasMore || !backlog.isEmpty();
        }
    }
}
