package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One reader in a {@link ConsumerGroup}. Its times are Unix times. */
final class StreamConsumer {
    /** The {@link #activeMillis} of one that has never been given an entry to acknowledge. */
    static final long NEVER = -1;

    final Bytes name;

    /** Its own pending entries list (PEL). Only the group changes it. */
    final NavigableMap<StreamId, PendingEntry> pending = new TreeMap<>();

    /** When it last tried to read or claim. */
    long seenMillis;

    /** When it last read or claimed an entry successfully. */
    long activeMillis = NEVER;

    StreamConsumer(Bytes name, long seenMillis) {
        this.name = name;
        this.seenMillis = seenMillis;
    }
}
