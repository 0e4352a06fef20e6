package dev.aeloop.server.base.bytes;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** SHA-1, by which Redis names scripts and compares data. */
public final class Sha1 {
    private Sha1() {}

    public static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-1");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JVM has SHA-1", e);
        }
    }

    public static String hex(Bytes text) {
        MessageDigest digest = newDigest();
        digest.update(text.array(), text.offset(), text.length());
        return HexFormat.of().formatHex(digest.digest());
    }
}
