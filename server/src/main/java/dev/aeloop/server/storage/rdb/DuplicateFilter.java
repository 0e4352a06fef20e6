package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;

/**
 * Speeds up the check for duplicate members while a collection is loaded. In a compact encoding
 * each check is a linear search, and this filter rules most of them out. Members crafted to collide
 * only bring the searches back.
 */
public final class DuplicateFilter {
    private static final int HASH_BITS = 13;
    private static final long MIXER = 0x9e3779b97f4a7c15L;

    /** The {@link #round} in which each hash was last seen. Wrapping around only costs a search. */
    private final byte[] rounds = new byte[1 << HASH_BITS];

    private byte round;

    /** Starts on another collection. */
    public void reset() {
        round++;
    }

    /** Records a member, and returns false only if it certainly has not been seen before. */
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
