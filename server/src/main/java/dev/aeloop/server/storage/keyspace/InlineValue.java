package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A small collection as plain bytes, which its key's entry can hold in place of an object.
 *
 * @param bytes a view, valid until the collection changes
 * @param count whatever number, up to that of the bytes, the maker needs besides
 * @param factory has to suit every collection of the same type and encoding
 */
public record InlineValue(Bytes bytes, int count, Factory factory) {
    /** Beyond this, copying costs more than the objects do. */
    static final int MAX_BYTES = 2048;

    /** Makes the collection again. */
    public interface Factory {
        /** Takes the array over. */
        Value create(byte[] bytes, int count);
    }

    /** Returns null for a value that has to stay an object. */
    static @Nullable InlineValue of(Value value) {
        InlineValue flat = value.toInline();
        return flat == null || flat.bytes.length() > MAX_BYTES ? null : flat;
    }
}
