package dev.aeloop.server.storage.index;

import dev.aeloop.server.base.bytes.Bytes;

/** Members that each have a payload, which is empty unless one is given. */
public interface MemberMap extends Members {
    /** Is {@link #add(Bytes)} with a payload. */
    int add(Bytes member, Bytes payload);

    /** Points a view at a payload, until any changes, and returns the view. */
    Bytes payload(int id, Bytes view);

    /** Replaces a payload, which may change the ids above this one. */
    void setPayload(int id, Bytes payload);

    @Override
    MemberMap copy();
}
