package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * Reads RDB's lengths, numbers and strings from a stream or a payload. It allocates only for bytes
 * that are known to exist, whatever a length claims.
 */
public final class RdbInput {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int MAX_READ_BYTES = 1 << 20;

    // Two, so that a hash field stays valid while its value is read.
    private final ScratchBuffer[] scratches = {new ScratchBuffer(), new ScratchBuffer()};
    private final ScratchBuffer compressed = new ScratchBuffer();
    private final ScratchBuffer packed = new ScratchBuffer();
    private final InputStream in;
    private final long size;
    private final byte[] buffer;
    private int position;
    private int limit;
    private int turn;

    /** The offset in the input of the buffer's first byte. */
    private long base;

    private boolean summing = true;

    /** The checksum of the bytes before the buffer. */
    private long crc;

    /** Reads from a stream, with read-ahead. {@code size} is -1 if it is unknown. */
    public RdbInput(InputStream in, long size) {
        this.in = in;
        this.size = size;
        buffer = new byte[BUFFER_BYTES];
    }

    RdbInput(Bytes payload) {
        in = InputStream.nullInputStream();
        size = payload.length();
        buffer = payload.array();
        position = payload.offset();
        limit = position + payload.length();
        base = -position;
    }

    /** Returns how many bytes have been consumed, not counting read-ahead. */
    public long offset() {
        return base + position;
    }

    /** Returns the input's size, or -1 if it is unknown. */
    public long size() {
        return size;
    }

    /** Returns an exception for bad data at the current offset. */
    public RdbException corrupt(String cause) {
        return new RdbException(cause, offset());
    }

    public int unsignedByte() throws IOException {
        if (position == limit) {
            refill();
        }
        return buffer[position++] & 0xff;
    }

    /** Reads 8 bytes, lowest first. */
    public long word() throws IOException {
        if (limit - position < Long.BYTES) {
            return signed(Long.BYTES);
        }
        position += Long.BYTES;
        return LittleEndian.word(buffer, position - Long.BYTES);
    }

    /** Reads an unsigned 64-bit number in RDB's length encoding. */
    public long number() throws IOException {
        return number(unsignedByte());
    }

    /**
     * Reads a count of items, and checks it against the remaining input: each takes a byte or more.
     */
    public long count() throws IOException {
        return available(number());
    }

    /** Reads a string, as a view that stays valid while one more string is read. */
    public Bytes string() throws IOException {
        return string(nextScratch());
    }

    /** Reads {@code length} plain bytes, as a view like that of {@link #string()}. */
    public Bytes raw(int length) throws IOException {
        return raw(length, nextScratch());
    }

    /** Reads a count, and returns a reader of the {@code count * stride} strings that follow. */
    public ElementReader strings(int stride) throws IOException {
        return new Strings(available(count() * stride));
    }

    /**
     * Reads a string into a buffer of its own, so that it stays valid while its elements are read.
     */
    Bytes packedString() throws IOException {
        return string(packed);
    }

    ScratchBuffer nextScratch() {
        turn ^= 1;
        return scratches[turn];
    }

    Bytes string(ScratchBuffer scratch) throws IOException {
        int first = unsignedByte();
        if (first < RdbOpcode.INT_8) {
            return raw(number(first), scratch);
        }
        return switch (first) {
            case RdbOpcode.INT_8 -> scratch.decimal(signed(Byte.BYTES));
            case RdbOpcode.INT_16 -> scratch.decimal(signed(Short.BYTES));
            case RdbOpcode.INT_32 -> scratch.decimal(signed(Integer.BYTES));
            case RdbOpcode.COMPRESSED -> expand(scratch);
            default -> throw corrupt("a string has the unknown encoding " + first);
        };
    }

    /** Reads a signed number of 1 to 8 bytes, lowest first. */
    long signed(int width) throws IOException {
        long value = 0;
        for (int i = 0; i < width; i++) {
            value = value >>> Byte.SIZE | (long) unsignedByte() << (Long.SIZE - Byte.SIZE);
        }
        return value >> (Long.SIZE - width * Byte.SIZE);
    }

    void stopSumming() {
        summing = false;
    }

    /** Returns the checksum of a stream so far. */
    long checksum() {
        return Crc64.update(crc, buffer, 0, position);
    }

    private long number(int first) throws IOException {
        if (first < RdbOpcode.LENGTH_14) {
            return first;
        }
        if (first < RdbOpcode.LENGTH_32) {
            return (long) (first - RdbOpcode.LENGTH_14) << 8 | unsignedByte();
        }
        return switch (first) {
            case RdbOpcode.LENGTH_32 -> Long.reverseBytes(signed(Integer.BYTES)) >>> Integer.SIZE;
            case RdbOpcode.LENGTH_64 -> Long.reverseBytes(word());
            default -> throw corrupt("a length has the unknown encoding " + first);
        };
    }

    private long available(long count) throws RdbException {
        if (count < 0 || (size >= 0 && count > size - offset())) {
            throw corrupt("the data ends within a length of " + Long.toUnsignedString(count));
        }
        return count;
    }

    private int stringLength(long length) throws RdbException {
        if (length < 0 || length > StringValue.MAX_BYTES) {
            throw corrupt("a string of " + Long.toUnsignedString(length) + " bytes is over 2 GB");
        }
        return (int) length;
    }

    private Bytes raw(long length, ScratchBuffer scratch) throws IOException {
        if (length < 0 || length > limit - position) {
            return gather(stringLength(available(length)), scratch);
        }
        int count = (int) length;
        byte[] array = scratch.room(count);
        System.arraycopy(buffer, position, array, 0, count);
        position += count;
        return scratch.view(array, 0, count);
    }

    /**
     * Reads a string that runs past the buffer. If the input's size is unknown, the length cannot
     * be checked, so the array grows only as bytes arrive.
     */
    private Bytes gather(int length, ScratchBuffer scratch) throws IOException {
        byte[] array = scratch.room(size >= 0 ? length : Math.min(length, MAX_READ_BYTES));
        for (int done = 0; done < length; ) {
            if (position == limit) {
                refill();
            }
            if (done == array.length) {
                array = Arrays.copyOf(array, (int) Math.min(2L * done, length));
            }
            int count = Math.min(limit - position, Math.min(length, array.length) - done);
            System.arraycopy(buffer, position, array, done, count);
            position += count;
            done += count;
        }
        return scratch.view(array, 0, length);
    }

    private Bytes expand(ScratchBuffer scratch) throws IOException {
        long compressedLength = number();
        int length = stringLength(number());
        Bytes input = raw(compressedLength, compressed);
        if (length <= BUFFER_BYTES || Lzf.expandedLength(input) == length) {
            byte[] array = scratch.room(length);
            if (Lzf.expand(input, array, length)) {
                return scratch.view(array, 0, length);
            }
        }
        throw corrupt("a compressed string is damaged");
    }

    private void refill() throws IOException {
        if (offset() != size) {
            if (summing) {
                crc = checksum();
            }
            base += position;
            position = 0;
            int most = size < 0 ? buffer.length : (int) Math.min(buffer.length, size - base);
            limit = Math.max(in.read(buffer, 0, most), 0);
        }
        if (position == limit) {
            throw corrupt("the data ends too soon");
        }
    }

    private final class Strings implements ElementReader {
        private final long count;
        private long done;

        Strings(long count) {
            this.count = count;
        }

        @Override
        public int expectedCount() {
            return (int) Math.min(count, Integer.MAX_VALUE);
        }

        @Override
        public boolean hasNext() {
            return done < count;
        }

        @Override
        public Bytes next() throws IOException {
            done++;
            return string();
        }
    }
}
