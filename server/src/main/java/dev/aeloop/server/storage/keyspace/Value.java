package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.storage.index.MemberTable;
import org.jspecify.annotations.Nullable;

/** A value that is an object on the heap: a collection, or a string that is long or edited. */
public interface Value {
    Type type();

    /** Returns the encoding's name, for OBJECT ENCODING. */
    String encoding();

    /** Estimates the memory that it holds, in constant time. */
    long memoryBytes();

    /**
     * Tells whether this is a collection that has lost its last element, so that its key must be
     * deleted. Never true of a string or a stream.
     */
    boolean isEmptyCollection();

    /**
     * Returns its hash table, for prefetching; null unless it is a large hash, set or sorted set.
     */
    default @Nullable MemberTable memberTable() {
        return null;
    }

    /** Returns the collection as plain bytes if its encoding is a single array, or else null. */
    default @Nullable InlineValue toInline() {
        return null;
    }

    /** Adds to a fingerprint all the state whose change a command has to report. */
    void addTo(ValueFingerprint fingerprint);

    /** Returns an equal value that shares nothing mutable with this one. */
    Value copy();
}
