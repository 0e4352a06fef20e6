package dev.aeloop.server.features.acl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A user's passwords, of which only the SHA-256 hashes are kept. */
final class Passwords {
    private static final int HASH_DIGITS = 64;

    private final Set<String> hashes = new LinkedHashSet<>();
    private boolean acceptsAny;

    Passwords() {}

    Passwords(Passwords other) {
        hashes.addAll(other.hashes);
        acceptsAny = other.acceptsAny;
    }

    static String hash(String password) {
        try {
            var sha256 = MessageDigest.getInstance("SHA-256");
            return HexFormat.of().formatHex(sha256.digest(password.getBytes(ISO_8859_1)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }

    static String checkedHash(String hash) {
        if (hash.length() != HASH_DIGITS || !hash.matches("[0-9a-f]*")) {
            throw new RuleException(
                    "The password hash must be exactly 64 characters and contain only lowercase"
                            + " hexadecimal characters");
        }
        return hash;
    }

    void add(String hash) {
        hashes.add(hash);
        acceptsAny = false;
    }

    void remove(String hash) {
        if (!hashes.remove(hash)) {
            throw new RuleException(
                    "The password you are trying to remove from the user does not exist");
        }
    }

    void reset(boolean toAny) {
        hashes.clear();
        acceptsAny = toAny;
    }

    boolean acceptsAny() {
        return acceptsAny;
    }

    /**
     * Tells whether a hash matches, in a time that depends neither on where the hashes differ nor
     * on which one matches.
     */
    boolean accepts(String hash) {
        byte[] offered = hash.getBytes(US_ASCII);
        boolean found = acceptsAny;
        for (String known : hashes) {
            found |= MessageDigest.isEqual(known.getBytes(US_ASCII), offered);
        }
        return found;
    }

    List<String> hashes() {
        return List.copyOf(hashes);
    }
}
