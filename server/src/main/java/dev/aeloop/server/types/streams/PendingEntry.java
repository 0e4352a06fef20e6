package dev.aeloop.server.types.streams;

/**
 * A copy of what a group knows of an entry that was delivered and is yet to be acknowledged. That
 * outlives the entry's deletion.
 *
 * @param owner the page of the consumer that has it
 * @param deliveryMillis the Unix time of the last delivery
 */
record PendingEntry(StreamId id, int owner, long deliveryMillis, long deliveryCount) {
    /** Returns a delivery count plus one, unless a client has set it to the maximum. */
    static long incremented(long count) {
        return count < Long.MAX_VALUE ? count + 1 : count;
    }

    long idleMillis(long nowMillis) {
        return Math.max(nowMillis - deliveryMillis, 0);
    }
}
