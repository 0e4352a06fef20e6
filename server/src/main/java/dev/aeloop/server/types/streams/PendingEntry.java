package dev.aeloop.server.types.streams;

/** An entry that was delivered and is yet to be acknowledged. It outlives the entry's deletion. */
final class PendingEntry {
    final StreamId id;
    StreamConsumer owner;

    /** The Unix time of the last delivery. */
    long deliveryMillis;

    long deliveryCount = 1;

    PendingEntry(StreamId id, StreamConsumer owner) {
        this.id = id;
        this.owner = owner;
    }

    /** Increments the delivery count, unless a client has set it to the maximum. */
    void countDelivery() {
        if (deliveryCount < Long.MAX_VALUE) {
            deliveryCount++;
        }
    }

    long idleMillis(long nowMillis) {
        return Math.max(nowMillis - deliveryMillis, 0);
    }
}
