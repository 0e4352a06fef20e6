package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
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

    private final Queue<Bytes> backlog;
    private RdbOutput out;
    private long room = STEP_BYTES;

    private WriteStep(RdbOutput out, Queue<Bytes> backlog) {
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

    /** Writes an RDB string. Its bytes must stay unchanged for as long as {@link #raw} requires. */
    public void string(Bytes string) {
        if (string.length() > RdbOutput.MAX_COMPRESSED_BYTES) {
            length(string.length());
            raw(string);
        } else {
            out.string(string);
            room -= ELEMENT_BYTES + string.length();
        }
    }

    /**
     * Writes plain bytes. The view may be reused at once, but bytes over 128 KB are not copied, and
     * must stay unchanged until the value is written.
     */
    public void raw(Bytes bytes) {
        room -= bytes.length();
        if (bytes.length() <= RdbOutput.MAX_COMPRESSED_BYTES) {
            out.raw(bytes);
            return;
        }
        queueWhatFollowed();
        backlog.add(new Bytes().point(bytes.array(), bytes.offset(), bytes.length()));
        out = new RdbOutput(false);
    }

    private void queueWhatFollowed() {
        if (!backlog.isEmpty() && out.size() > 0) {
            backlog.add(out.view());
        }
    }

    private static final class Writer implements ValueWriter {
        private final RdbType rdbType;
        private final Source source;
        private final Queue<Bytes> backlog = new ArrayDeque<>(0);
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
            Bytes rest = backlog.peek();
            if (rest != null) {
                int count = Math.min(rest.length(), STEP_BYTES);
                out.raw(rest.array(), rest.offset(), count);
                rest.point(rest.array(), rest.offset() + count, rest.length() - count);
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
