package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;

/**
 * Spares a small collection that is being read most searches for repeats, each of which would go
 * through all of it. Members that are made to collide only bring those searches back.
 */
public final class DuplicateFilter {
    private static final int HASH_BITS = 13;
    private static final long MIXER = 0x9e3779b97f4a7c15L;

    /** The round in which each hash was last seen. One that wraps around only costs a search. */
    private final byte[] rounds = new byte[1 << HASH_BITS];

    private byte round;

    /** Begins another collection. */
    public void reset() {
        round++;
    }

    /** Notes a member, and returns false only if it is the first of its kind. */
    public boolean mayBeDuplicate(Bytes member) {
        int length = member.length();
        long hash = length;
        if (length < Long.BYTES) {
            for (int i = 0; i < length; i++) {
                hash = hash << Byte.SIZE | (member.at(i) & 0xff);
            }
        } else {
            hash +=
                    member.wordAt(0) * MIXER
                            + Long.reverseBytes(member.wordAt(length - Long.BYTES));
        }
        int slot = (int) ((hash * MIXER) >>> (Long.SIZE - HASH_BITS));
        boolean seen = rounds[slot] == round;
        rounds[slot] = round;
        return seen;
    }
}
