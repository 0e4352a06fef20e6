package dev.aeloop.server.types.streams;

import dev.aeloop.server.storage.slab.NativeMemory;

/** The ID of a stream entry. Both parts are unsigned. */
record StreamId(long millis, long sequence) implements Comparable<StreamId> {
    /** The largest value of either part. */
    static final long MAX_PART = -1;

    /** The size of both parts, in a page or in RDB. */
    static final int BYTES = 2 * Long.BYTES;

    static final StreamId MIN = new StreamId(0, 0);
    static final StreamId MAX = new StreamId(MAX_PART, MAX_PART);

    @Override
    public int compareTo(StreamId other) {
        return compareTo(other.millis, other.sequence);
    }

    int compareTo(long otherMillis, long otherSequence) {
        return millis == otherMillis
                ? Long.compareUnsigned(sequence, otherSequence)
                : Long.compareUnsigned(millis, otherMillis);
    }

    static StreamId read(NativeMemory memory, long address) {
        return new StreamId(memory.getLong(address), memory.getLong(address + Long.BYTES));
    }

    void write(NativeMemory memory, long address) {
        memory.putLong(address, millis);
        memory.putLong(address + Long.BYTES, sequence);
    }

    boolean isBefore(StreamId other) {
        return compareTo(other) < 0;
    }

    /** Returns the next greater ID, wrapping around from {@link #MAX}. */
    StreamId next() {
        return new StreamId(sequence == MAX_PART ? millis + 1 : millis, sequence + 1);
    }

    /** Returns the next smaller ID, wrapping around from {@link #MIN}. */
    StreamId previous() {
        return new StreamId(sequence == 0 ? millis - 1 : millis, sequence - 1);
    }

    @Override
    public String toString() {
        return Long.toUnsignedString(millis) + "-" + Long.toUnsignedString(sequence);
    }
}
