package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.storage.index.MemberTable;
import org.jspecify.annotations.Nullable;

/** A value that is an object on the heap: a collection, or a string that is long or edited. */
public interface Value {
    Type type();

    /** Returns what OBJECT ENCODING calls its present form. */
    String encoding();

    /** Estimates the memory that it holds, in constant time. */
    long memoryBytes();

    /** Tells whether it has nothing left, so that its key has to go. */
    boolean isEmptyCollection();

    /** Returns the table in which it looks its members up, if it is large enough to have one. */
    default @Nullable MemberTable memberTable() {
        return null;
    }

    /** Returns the collection as plain bytes, if its present form is one array. */
    default @Nullable InlineValue toInline() {
        return null;
    }

    /** Adds to a fingerprint all the state whose change a command has to report. */
    void addTo(Fingerprint fingerprint);

    /** Returns an equal value that shares nothing mutable with this one. */
    Value copy();
}
