package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A string that can be edited in place and can grow. Past its length, its array holds zeros. */
public final class StringValue implements Value {
    /** The longest array that every JVM allows. */
    public static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    private static final int OVERHEAD_BYTES = 40;

    /** Below this length, copying a string into the reply is quicker than a zero-copy write. */
    private static final int MIN_ZERO_COPY_BYTES = 64 * 1024;

    private byte[] array;
    private int length;
    private @Nullable ZeroCopyReaders readers;

    public StringValue(Bytes content) {
        array = content.toArray();
        length = array.length;
    }

    /** Creates a string of zero bytes. */
    public StringValue(int length) {
        array = new byte[length];
        this.length = length;
    }

    /** Returns the bytes, from index 0. Growing may replace the array. */
    public byte[] array() {
        return array;
    }

    public int length() {
        return length;
    }

    /** Pads with zeros to at least this length. Spare room keeps a run of appends linear. */
    public void growTo(int minLength) {
        if (minLength > array.length) {
            array =
                    Arrays.copyOf(
                            array, Arithmetic.clamp(array.length * 3L / 2, minLength, MAX_BYTES));
        }
        length = Math.max(length, minLength);
    }

    public void write(int offset, Bytes content) {
        growTo(offset + content.length());
        System.arraycopy(content.array(), content.offset(), array, offset, content.length());
    }

    void writeTo(RespWriter reply) {
        if (length < MIN_ZERO_COPY_BYTES || !reply.isZeroCopy()) {
            reply.bulk(array, 0, length);
            return;
        }
        if (readers == null) {
            readers = new ZeroCopyReaders();
        }
        var buffer = ByteBuffer.wrap(array, 0, length);
        readers.add(buffer);
        reply.bulkZeroCopy(buffer);
    }

    /** Must be called before an edit. Copies the array if an unsent reply still reads from it. */
    void detachReaders() {
        if (hasReaders()) {
            array = array.clone();
        }
        readers = null;
    }

    private boolean hasReaders() {
        return readers != null && readers.hasAny();
    }

    /**
     * Overwrites the string in place if the array's size suits, and tells whether it did. That
     * saves allocating a large array.
     */
    boolean tryReplace(Bytes content) {
        if (hasReaders()
                || content.length() > array.length
                || content.length() < array.length - array.length / 4) {
            return false;
        }
        System.arraycopy(content.array(), content.offset(), array, 0, content.length());
        Arrays.fill(array, content.length(), Math.max(length, content.length()), (byte) 0);
        length = content.length();
        return true;
    }

    @Override
    public Type type() {
        return Type.STRING;
    }

    @Override
    public String encoding() {
        return "raw";
    }

    @Override
    public long memoryBytes() {
        return OVERHEAD_BYTES + (long) array.length;
    }

    @Override
    public boolean isEmptyCollection() {
        return false;
    }

    @Override
    public void addTo(ValueFingerprint fingerprint) {
        fingerprint.add(new Bytes().point(array, 0, length));
    }

    @Override
    public StringValue copy() {
        return new StringValue(new Bytes().point(array, 0, length));
    }
}
