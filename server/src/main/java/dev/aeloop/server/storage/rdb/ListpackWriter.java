package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;

/**
 * Writes listpacks whose size is known beforehand. A small one is buffered so that it can be
 * compressed; a large one is streamed. {@link ListpackReader} describes the format.
 */
public final class ListpackWriter {
    /** The size of the header and the end mark. */
    public static final int EMPTY_BYTES = 7;

    private static final int PIECE_BYTES = 16 << 10;
    private static final int COUNT_OFFSET = Integer.BYTES;
    private static final int INT_13_BITS = 13;

    private final RdbOutput buffer = new RdbOutput(false);
    private final ListpackLayout layout;
    private boolean buffersWhole;
    private long unwrittenBytes;
    private int count;

    public ListpackWriter(ListpackLayout layout) {
        this.layout = layout;
    }

    /** Returns the bytes that an element takes, in the wide layout. */
    public static int sizeOf(long value) {
        return encodedBytes(value) + 1;
    }

    public static long sizeOf(Bytes string) {
        if (Integers.isLong(string)) {
            return sizeOf(Integers.parse(string));
        }
        long length = encodedBytes(string);
        return length + ListpackLayout.WIDE.backLengthBytes(length);
    }

    /** Returns how many bytes less than {@link #sizeOf} a string takes in this writer's layout. */
    public int savedBytes(Bytes string) {
        long length = encodedBytes(string);
        return ListpackLayout.WIDE.backLengthBytes(length) - layout.backLengthBytes(length);
    }

    public void begin(long totalBytes, WriteStep step) {
        buffersWhole = totalBytes <= RdbOutput.MAX_COMPRESSED_BYTES;
        unwrittenBytes = totalBytes;
        count = 0;
        if (!buffersWhole) {
            step.length(totalBytes);
        }
        buffer.fixed(totalBytes, Integer.BYTES);
        buffer.fixed(EncodedBlob.UNCOUNTED, Short.BYTES);
    }

    public void add(long value, WriteStep step) {
        int length = encodedBytes(value);
        if (length == 1) {
            buffer.code((int) value);
        } else if (length == 2) {
            buffer.fixed(ListpackReader.INT_13 | (value >> 8 & 0x1f) | value << 8, 2);
        } else {
            int width = length - 1;
            buffer.code(
                    width == Long.BYTES
                            ? ListpackReader.INT_64
                            : ListpackReader.INT_16 + width - 2);
            buffer.fixed(value, width);
        }
        endElement(length, step);
    }

    /**
     * Adds a string, whose bytes must stay unchanged for as long as {@link WriteStep#raw} requires.
     */
    public void add(Bytes string, WriteStep step) {
        if (Integers.isLong(string)) {
            add(Integers.parse(string), step);
            return;
        }
        int length = string.length();
        if (length >> 6 == 0) {
            buffer.code(ListpackReader.STRING_6 | length);
        } else if (length >> 12 == 0) {
            buffer.fixed(ListpackReader.STRING_12 | length >> 8 | (long) length << 8, 2);
        } else {
            buffer.fixed(ListpackReader.STRING_32 | (long) length << 8, 1 + Integer.BYTES);
        }
        if (buffersWhole || length < PIECE_BYTES) {
            buffer.raw(string);
        } else {
            flush(step);
            step.raw(string);
            unwrittenBytes -= length;
        }
        endElement(encodedBytes(string), step);
    }

    public void end(WriteStep step) {
        buffer.code(EncodedBlob.END_MARK);
        if (buffersWhole && count < EncodedBlob.UNCOUNTED) {
            buffer.bytes()[COUNT_OFFSET] = (byte) count;
            buffer.bytes()[COUNT_OFFSET + 1] = (byte) (count >> 8);
        }
        flush(step);
        if (unwrittenBytes != 0) {
            throw new IllegalStateException("a listpack's size is off by " + unwrittenBytes);
        }
    }

    private void endElement(long length, WriteStep step) {
        int shift = 7 * (layout.backLengthBytes(length) - 1);
        buffer.code((int) (length >> shift));
        for (shift -= 7; shift >= 0; shift -= 7) {
            buffer.code((int) (length >> shift) | 0x80);
        }
        count++;
        if (!buffersWhole && buffer.size() >= PIECE_BYTES) {
            flush(step);
        }
    }

    private void flush(WriteStep step) {
        if (buffersWhole) {
            step.string(buffer.view());
        } else {
            step.raw(buffer.view());
        }
        unwrittenBytes -= buffer.size();
        buffer.clear();
    }

    private static int encodedBytes(long value) {
        if (value >= 0 && value <= Byte.MAX_VALUE) {
            return 1;
        }
        int bits = Long.SIZE + 1 - Long.numberOfLeadingZeros(value < 0 ? ~value : value);
        if (bits <= INT_13_BITS) {
            return 2;
        }
        return 1 + (bits <= Integer.SIZE ? Arithmetic.ceilDiv(bits, Byte.SIZE) : Long.BYTES);
    }

    private static long encodedBytes(Bytes string) {
        long length = string.length();
        return length + (length >> 6 == 0 ? 1 : length >> 12 == 0 ? 2 : 1 + Integer.BYTES);
    }
}
