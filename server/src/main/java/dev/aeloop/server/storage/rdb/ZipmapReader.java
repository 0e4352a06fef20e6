package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import java.io.IOException;

/**
 * Reads a zipmap, the compact encoding of a hash before Redis 2.6.
 *
 * <pre>
 * zipmap = pairs:1 (length field length unused:1 value padding)... 0xff
 * length = n | 0xfe n:4
 * </pre>
 *
 * <p>The padding has {@code unused} bytes. A count of 0xfe stands for any number of pairs.
 */
public final class ZipmapReader implements ElementReader {
    private static final int LARGE = 0xfe;

    private final EncodedBlob blob;
    private final int declaredPairs;
    private int count;

    /** Takes the input's next string. Nothing else may be read while this is in use. */
    public ZipmapReader(RdbInput in) throws IOException {
        blob = new EncodedBlob(in, "a zipmap");
        declaredPairs = blob.unsignedByte();
    }

    @Override
    public int expectedCount() {
        return declaredPairs == LARGE ? 0 : 2 * declaredPairs;
    }

    @Override
    public boolean hasNext() throws RdbException {
        if (!blob.isAtEndMark()) {
            return true;
        }
        blob.require(count > 0 && (declaredPairs == LARGE || count == 2 * declaredPairs));
        return false;
    }

    @Override
    public Bytes next() throws RdbException {
        long length = blob.beginElement();
        if (length == LARGE) {
            length = blob.signed(Integer.BYTES);
        }
        boolean isValue = count++ % 2 == 1;
        int padding = isValue ? blob.unsignedByte() : 0;
        Bytes string = blob.string(length);
        blob.skip(padding);
        return string;
    }
}
