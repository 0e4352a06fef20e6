package dev.aeloop.server.types.hyperloglog;

import static dev.aeloop.server.types.hyperloglog.HllFormat.HEADER_BYTES;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;

/** A copy of the header of the stored counter that was read last. */
final class HllHeader {
    private final byte[] array = new byte[HEADER_BYTES];
    private final Bytes header = Bytes.of(array);

    /** Reads a string's header, and throws unless it is a counter's. */
    void read(StringValue string) {
        int length = string.length();
        string.bytes().copyTo(0, array, 0, Math.min(length, HEADER_BYTES));
        HllFormat.check(header, length);
    }

    boolean isDense() {
        return HllFormat.isDense(header);
    }

    /** Returns the cached estimate, which is negative if it is stale. */
    long cachedEstimate() {
        return HllFormat.cachedEstimate(header);
    }

    void cacheEstimate(StringValue counter, long estimate) {
        HllFormat.cacheEstimate(array, estimate);
        counter.write(0, header);
    }

    void markStale(StringValue counter) {
        HllFormat.markStale(array);
        counter.write(0, header);
    }
}
