package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Arrays;

/** The least that a collection can be: a number of elements. */
final class CountingValue implements Value {
    int count;

    CountingValue(int count) {
        this.count = count;
    }

    @Override
    public Type type() {
        return Type.LIST;
    }

    @Override
    public String encoding() {
        return "tally";
    }

    @Override
    public long memoryBytes() {
        return 100L * count;
    }

    @Override
    public boolean isEmptyCollection() {
        return count == 0;
    }

    /** Fits an entry while the count is under three. */
    @Override
    public InlineValue toInline() {
        InlineValue.Factory maker = (bytes, unused) -> new CountingValue(bytes[bytes.length - 1]);
        byte[] bytes = new byte[700 * count];
        Arrays.fill(bytes, (byte) count);
        return new InlineValue(Bytes.of(bytes), count, maker);
    }

    @Override
    public void addTo(Fingerprint fingerprint) {
        fingerprint.add(count);
    }

    @Override
    public CountingValue copy() {
        return new CountingValue(count);
    }
}
