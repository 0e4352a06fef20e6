package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import java.io.IOException;

/** Reads an intset: a width and a count of 4 bytes each, then the integers in ascending order. */
public final class IntsetReader implements ElementReader {
    private final EncodedBlob blob;
    private final int width;
    private final int count;
    private int done;
    private long previous;

    /** Takes the input's next string. Nothing else may be read while this is in use. */
    public IntsetReader(RdbInput in) throws IOException {
        blob = new EncodedBlob(in, "an intset");
        width = (int) blob.signed(Integer.BYTES);
        count = (int) blob.signed(Integer.BYTES);
        blob.require(width == Short.BYTES || width == Integer.BYTES || width == Long.BYTES);
        blob.require((long) width * count == blob.remaining());
    }

    @Override
    public int expectedCount() {
        return count;
    }

    @Override
    public boolean hasNext() {
        return done < count;
    }

    @Override
    public Bytes next() throws RdbException {
        long value = blob.signed(width);
        blob.require(done == 0 || value > previous);
        done++;
        previous = value;
        return blob.decimal(value);
    }
}
