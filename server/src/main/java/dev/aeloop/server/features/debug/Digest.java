package dev.aeloop.server.features.debug;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Sha1;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HexFormat;

/** The 20 bytes that DEBUG DIGEST builds up, in steps that either depend on order or do not. */
final class Digest {
    /** A long string is read in parts, so that it is never all on the heap. */
    private static final int PART_BYTES = 16 * 1024;

    private final MessageDigest sha1;
    private final Bytes part = new Bytes();
    private byte[] state = new byte[20];

    Digest() {
        this(Sha1.newDigest());
    }

    private Digest(MessageDigest sha1) {
        this.sha1 = sha1;
    }

    /** Returns an empty digest for something that will be added to this one. */
    Digest newPart() {
        return new Digest(sha1);
    }

    /**
     * Adds bytes in such a way that the order of consecutive unordered additions does not matter.
     */
    void addUnordered(Bytes bytes) {
        for (int at = 0, count; at < bytes.length(); at += count) {
            count = Math.min(bytes.length() - at, PART_BYTES);
            bytes.slice(at, count, part);
            sha1.update(part.array(), part.offset(), count);
        }
        byte[] hash = sha1.digest();
        for (int i = 0; i < state.length; i++) {
            state[i] ^= hash[i];
        }
    }

    void addUnordered(Digest other) {
        addUnordered(Bytes.of(other.state));
    }

    Digest add(Bytes bytes) {
        addUnordered(bytes);
        state = sha1.digest(state);
        return this;
    }

    void add(int number) {
        add(Bytes.of(ByteBuffer.allocate(Integer.BYTES).putInt(number).array()));
    }

    @Override
    public String toString() {
        return HexFormat.of().formatHex(state);
    }
}
