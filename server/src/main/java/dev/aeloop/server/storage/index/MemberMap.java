package dev.aeloop.server.storage.index;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;

/** {@link Members} that each have a value, as the fields of a hash do. */
public interface MemberMap extends Members {
    /** Adds a member that {@link #find} has not found, with its value, and returns its id. */
    int add(Bytes member, Bytes value);

    /** Points {@code view} at a value, which is lazy if it is long, and returns it. */
    Bytes value(int id, Bytes view);

    /** Returns the address of a member's item, which its value's item follows, for reading. */
    long entry(int id);

    /** Writes a value as a bulk string. */
    void writeValue(int id, RespWriter reply);

    /** Replaces a value, which may change the ids above this one. */
    void setValue(int id, Bytes value);
}
