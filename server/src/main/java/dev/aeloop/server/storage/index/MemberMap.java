package dev.aeloop.server.storage.index;

import dev.aeloop.server.base.bytes.Bytes;

/**
 * {@link Members} that each have a payload, such as a hash field's value. It is empty by default.
 */
public interface MemberMap extends Members {
    /** Adds a member that is not yet there, with a payload, and returns its id. */
    int add(Bytes member, Bytes payload);

    /** Points {@code view} at a payload and returns it. It is valid until the next change. */
    Bytes payload(int id, Bytes view);

    /** Replaces a payload, which may change the ids above this one. */
    void setPayload(int id, Bytes payload);

    @Override
    MemberMap copy();
}
