package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A small collection as plain bytes, which can be stored inline in its key's entry in place of a
 * heap object.
 *
 * @param bytes a view, valid until the collection changes
 * @param count a number that the factory needs as well, no greater than the number of bytes
 * @param factory must work for every collection of the same type and encoding
 */
public record InlineValue(Bytes bytes, int count, Factory factory) {
    /** Beyond this size, copying the bytes in and out costs more than keeping an object. */
    static final int MAX_BYTES = 2048;

    /** Turns the bytes back into a collection. */
    public interface Factory {
        /** Returns the collection, which now owns the array. */
        Value create(byte[] bytes, int count);
    }

    /** Returns a value's inline form, or null if it has to stay an object. */
    static @Nullable InlineValue of(Value value) {
        InlineValue inline = value.toInline();
        return inline == null || inline.bytes.length() > MAX_BYTES ? null : inline;
    }
}
