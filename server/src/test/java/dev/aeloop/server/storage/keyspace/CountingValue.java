package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Arrays;

/** A minimal collection for tests, which has only a number of elements. */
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

    /** Small enough to be stored inline while the count is under three. */
    @Override
    public InlineValue toInline() {
        InlineValue.Factory factory = (bytes, unused) -> new CountingValue(bytes[bytes.length - 1]);
        byte[] bytes = new byte[700 * count];
        Arrays.fill(bytes, (byte) count);
        return new InlineValue(Bytes.of(bytes), count, factory);
    }

    @Override
    public void addTo(ValueFingerprint fingerprint) {
        fingerprint.add(count);
    }

    @Override
    public CountingValue copy() {
        return new CountingValue(count);
    }
}
