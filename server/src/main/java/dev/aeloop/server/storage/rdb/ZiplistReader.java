package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import java.io.IOException;

/**
 * Reads a ziplist, the compact encoding before Redis 7.
 *
 * <pre>
 * ziplist  = size:4 last:4 count:2 (previous element)... 0xff
 * previous = n | 0xfe n:4                            the length of the pair before
 * element  = (00nnnnnn | 01nnnnnn n | 0x80 n:4) bytes    here the highest byte is first
 *          | 0xfe n:1 | 0xc0 n:2 | 0xf0 n:3 | 0xd0 n:4 | 0xe0 n:8 | 0xf1 to 0xfd for 0 to 12
 * </pre>
 */
public final class ZiplistReader implements ElementReader {
    private static final int LONG_PREVIOUS = 0xfe;
    private static final int ZERO = 0xf1;
    private static final int TWELVE = 0xfd;

    private final EncodedBlob blob;
    private int previousBytes;

    /** Takes the input's next string. Nothing else may be read while this is in use. */
    public ZiplistReader(RdbInput in) throws IOException {
        blob = new EncodedBlob(in, "a ziplist");
        blob.readHeader(Integer.BYTES);
    }

    @Override
    public int expectedCount() {
        return blob.declaredCount();
    }

    @Override
    public boolean hasNext() throws RdbException {
        return blob.hasElement();
    }

    @Override
    public Bytes next() throws RdbException {
        int before = blob.remaining();
        int first = blob.beginElement();
        blob.require(
                previousBytes == (first == LONG_PREVIOUS ? blob.signed(Integer.BYTES) : first));
        Bytes element = element(blob.unsignedByte());
        previousBytes = before - blob.remaining();
        return element;
    }

    private Bytes element(int first) throws RdbException {
        return switch (first >> 6) {
            case 0 -> blob.string(first);
            case 1 -> blob.string((first & 0x3f) << 8 | blob.unsignedByte());
            case 2 -> blob.string(Integer.reverseBytes((int) blob.signed(Integer.BYTES)));
            default -> blob.decimal(integer(first));
        };
    }

    private long integer(int first) throws RdbException {
        return switch (first) {
            case 0xfe -> blob.signed(1);
            case 0xc0 -> blob.signed(2);
            case 0xf0 -> blob.signed(3);
            case 0xd0 -> blob.signed(4);
            case 0xe0 -> blob.signed(8);
            default -> {
                blob.require(first >= ZERO && first <= TWELVE);
                yield first - ZERO;
            }
        };
    }
}
