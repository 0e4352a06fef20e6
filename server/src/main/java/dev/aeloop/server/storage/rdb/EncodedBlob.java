package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import java.io.IOException;

/** A bounds-checked reader of an RDB string that holds a listpack, ziplist, zipmap or intset. */
final class EncodedBlob {
    static final int END_MARK = 0xff;

    /** In a header's element count, stands for 65,535 or more. */
    static final int UNCOUNTED = 0xffff;

    private static final int MIN_ELEMENT_BYTES = 2;

    private final RdbInput in;
    private final String kind;
    private final byte[] array;
    private final int end;
    private int position;
    private int declaredBytes;
    private int declaredCount;
    private int begunCount;

    /** Reads the string. Nothing else may be read from the input while this is in use. */
    EncodedBlob(RdbInput in, String kind) throws IOException {
        this.in = in;
        this.kind = kind;
        Bytes bytes = in.packedString();
        array = bytes.array();
        position = bytes.offset();
        end = position + bytes.length();
    }

    /**
     * Reads a header: the total size, {@code otherBytes} that are skipped, and the element count.
     */
    void readHeader(int otherBytes) throws RdbException {
        declaredBytes = remaining();
        require(declaredBytes == signed(Integer.BYTES));
        skip(otherBytes);
        declaredCount = (int) signed(Short.BYTES) & UNCOUNTED;
    }

    /** Returns the header's count, but no more than the bytes can hold. */
    int declaredCount() {
        return Math.min(declaredCount, declaredBytes / MIN_ELEMENT_BYTES);
    }

    /** Tells whether an element comes before the end mark. */
    boolean hasElement() throws RdbException {
        if (!isAtEndMark()) {
            return true;
        }
        require(declaredCount == begunCount || declaredCount == UNCOUNTED);
        return false;
    }

    /** Tells whether the end mark is next, which must then be the last byte. */
    boolean isAtEndMark() throws RdbException {
        require(position < end);
        boolean isMark = array[position] == (byte) END_MARK;
        require(!isMark || remaining() == 1);
        return isMark;
    }

    /** Returns the next element's first byte. */
    int beginElement() throws RdbException {
        int first = unsignedByte();
        require(first != END_MARK);
        begunCount++;
        return first;
    }

    int remaining() {
        return end - position;
    }

    int unsignedByte() throws RdbException {
        require(position < end);
        return array[position++] & 0xff;
    }

    long signed(int width) throws RdbException {
        return LittleEndian.signed(array, skip(width), width);
    }

    Bytes string(long length) throws RdbException {
        return in.nextScratch().view(array, skip(length), (int) length);
    }

    Bytes decimal(long value) {
        return in.nextScratch().decimal(value);
    }

    /** Skips {@code count} bytes, and returns the offset of the first. */
    int skip(long count) throws RdbException {
        require(count >= 0 && count <= remaining());
        position += (int) count;
        return position - (int) count;
    }

    void require(boolean valid) throws RdbException {
        if (!valid) {
            throw corrupt();
        }
    }

    RdbException corrupt() {
        return in.corrupt(kind + " is damaged");
    }
}
