package dev.aeloop.server.net.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Decrypts a private key with its passphrase. PBES2 is parsed here because the JDK reads it only
 * with AES, and {@code openssl req} writes it with triple DES. An unknown scheme is a {@link
 * NoSuchAlgorithmException}.
 */
final class EncryptedKeys {
    private static final String PBES2 = "2a864886f70d01050d";
    private static final String PBKDF2 = "2a864886f70d01050c";
    private static final int OLD_SALT_BYTES = 8;
    private static final Map<String, String> HASHES =
            Map.of(
                    "2a864886f70d0207", "SHA1",
                    "2a864886f70d0208", "SHA224",
                    "2a864886f70d0209", "SHA256",
                    "2a864886f70d020a", "SHA384",
                    "2a864886f70d020b", "SHA512");

    private record BlockCipher(String name, String id, String algorithm, int keyBytes) {
        byte[] decrypt(byte[] key, byte[] iv, byte[] data) throws GeneralSecurityException {
            var cipher = Cipher.getInstance(algorithm + "/CBC/PKCS5Padding");
            var secret = new SecretKeySpec(key, 0, keyBytes, algorithm);
            cipher.init(Cipher.DECRYPT_MODE, secret, new IvParameterSpec(iv));
            return cipher.doFinal(data);
        }
    }

    private static final List<BlockCipher> CIPHERS =
            List.of(
                    new BlockCipher("AES-128-CBC", "608648016503040102", "AES", 16),
                    new BlockCipher("AES-192-CBC", "608648016503040116", "AES", 24),
                    new BlockCipher("AES-256-CBC", "60864801650304012a", "AES", 32),
                    new BlockCipher("DES-EDE3-CBC", "2a864886f70d0307", "DESede", 24));

    private EncryptedKeys() {}

    /** Decrypts an {@code ENCRYPTED PRIVATE KEY}, as in RFC 5958 and RFC 8018. */
    static byte[] openPkcs8(byte[] encoded, String passphrase) throws GeneralSecurityException {
        Der info = Der.parse(encoded);
        if (!info.item(0).algorithm().equals(PBES2)) {
            return openBeforePbes2(encoded, passphrase);
        }
        Der derivation = info.item(0).item(1).item(0);
        Der encryption = info.item(0).item(1).item(1);
        BlockCipher cipher = cipher(encryption.algorithm());
        if (!derivation.algorithm().equals(PBKDF2)) {
            throw new NoSuchAlgorithmException();
        }
        Der parameters = derivation.item(1);
        byte[] salt = parameters.item(0).content;
        int rounds = new BigInteger(parameters.item(1).content).intValue();
        Der last = parameters.items().get(parameters.items().size() - 1);
        String hash = last.tag == Der.SEQUENCE ? HASHES.get(last.algorithm()) : "SHA1";
        if (hash == null) {
            throw new NoSuchAlgorithmException();
        }
        var spec = new PBEKeySpec(passphrase.toCharArray(), salt, rounds, 8 * cipher.keyBytes);
        byte[] key =
                SecretKeyFactory.getInstance("PBKDF2WithHmac" + hash)
                        .generateSecret(spec)
                        .getEncoded();
        return cipher.decrypt(key, encryption.item(1).content, info.item(1).content);
    }

    private static byte[] openBeforePbes2(byte[] encoded, String passphrase)
            throws GeneralSecurityException {
        if (!US_ASCII.newEncoder().canEncode(passphrase)) {
            throw new NoSuchAlgorithmException(); // The JDK would derive another key from it.
        }
        try {
            var info = new EncryptedPrivateKeyInfo(encoded);
            var spec = new PBEKeySpec(passphrase.toCharArray());
            return info.getKeySpec(
                            SecretKeyFactory.getInstance(info.getAlgName()).generateSecret(spec))
                    .getEncoded();
        } catch (IOException e) {
            throw new NoSuchAlgorithmException(e);
        }
    }

    /**
     * Decrypts a key with a {@code DEK-Info} header: a cipher's name, a comma and the IV in hex.
     */
    static byte[] openTraditional(PemFile.Block block, String passphrase)
            throws GeneralSecurityException {
        String header = block.cipher();
        int comma = header.indexOf(',');
        BlockCipher cipher = cipher(header.substring(0, Math.max(comma, 0)));
        byte[] iv = HexFormat.of().parseHex(header.substring(comma + 1));
        var md5 = MessageDigest.getInstance("MD5");
        var key = new ByteArrayOutputStream();
        for (byte[] digest = {}; key.size() < cipher.keyBytes; key.writeBytes(digest)) {
            md5.update(digest);
            md5.update(passphrase.getBytes(UTF_8));
            digest = md5.digest(Arrays.copyOf(iv, OLD_SALT_BYTES));
        }
        return cipher.decrypt(key.toByteArray(), iv, block.bytes());
    }

    private static BlockCipher cipher(String nameOrId) throws NoSuchAlgorithmException {
        return CIPHERS.stream()
                .filter(cipher -> cipher.name.equals(nameOrId) || cipher.id.equals(nameOrId))
                .findAny()
                .orElseThrow(NoSuchAlgorithmException::new);
    }
}
