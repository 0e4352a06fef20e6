package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberTable;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A hash of a value's state, by which {@link UnreportedChangeCheck} sees that it was edited.
 *
 * <p>Its cost is bounded, so that tests with large values stay quick: a small value is hashed in
 * full, and a large one mostly by its size. That is enough, since a handler that forgets to report
 * a change does so for small values too.
 */
public final class ValueFingerprint {
    private static final int MAX_ELEMENTS = 64;

    /** Covers a dense HyperLogLog. */
    private static final int MAX_STRING_BYTES = 16 * 1024;

    private static final long MULTIPLIER = 0x9e3779b97f4a7c15L;

    private long hash;

    private ValueFingerprint() {}

    static long of(Value value) {
        var fingerprint = new ValueFingerprint();
        fingerprint.add(value.memoryBytes());
        value.addTo(fingerprint);
        return fingerprint.hash;
    }

    public void add(long number) {
        hash = (Long.rotateLeft(hash, Integer.SIZE) + number) * MULTIPLIER;
    }

    public void add(Bytes string) {
        var crc = new CRC32C();
        crc.update(string.array(), string.offset(), Math.min(string.length(), MAX_STRING_BYTES));
        add(string.length());
        add(crc.getValue());
    }

    /** Adds a collection's size, and tells whether it is small enough to add its elements too. */
    public boolean addSize(long size) {
        add(size);
        return size <= MAX_ELEMENTS;
    }

    /** Adds a hash, set or sorted set, which has either of these two encodings. */
    public void addMembers(@Nullable InlineValue compact, @Nullable MemberTable table) {
        if (compact != null) {
            add(compact.bytes());
        }
        if (table != null && addSize(table.size())) {
            var view = new Bytes();
            for (int id = table.next(MemberTable.NONE);
                    id != MemberTable.NONE;
                    id = table.next(id)) {
                add(table.member(id, view));
                add(table.payload(id, view));
            }
        }
    }
}
