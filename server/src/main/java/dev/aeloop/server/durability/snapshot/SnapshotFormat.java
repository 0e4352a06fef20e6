package dev.aeloop.server.durability.snapshot;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.LruLfu;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.RdbOutput;
import dev.aeloop.server.storage.rdb.ValueWriter;
import java.util.List;

/**
 * How a snapshot is written: as RDB, or as commands. An expire time may be {@link Database#NEVER}.
 * {@code lruOrLfu} is the key's idle time or LFU counter, whichever the eviction policy uses, or
 * {@link LruLfu#UNKNOWN}.
 */
public interface SnapshotFormat {
    /** Writes all that comes before the keys. */
    void begin(RdbOutput out, List<Bytes> libraries, Keyspace keyspace);

    void select(RdbOutput out, int database);

    void string(RdbOutput out, Bytes key, Bytes string, long expireAt, int lruOrLfu);

    /**
     * Begins an entry, and returns the writer of the rest. Key and value must stay valid until it
     * has finished.
     */
    ValueWriter beginValue(RdbOutput out, Bytes key, Value value, long expireAt, int lruOrLfu);

    /** Tells whether RDB's end mark and checksum follow the keys. */
    boolean hasTrailer();
}
