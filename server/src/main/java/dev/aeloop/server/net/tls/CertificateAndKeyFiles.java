package dev.aeloop.server.net.tls;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.FileNames;
import dev.aeloop.server.base.config.Setting;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Loads a certificate chain and its private key from PEM files. */
final class CertificateAndKeyFiles {
    private static final Map<String, String> SIGNATURES =
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

    private final PemFile certificateFile;
    private final PemFile keyFile;
    private final String passphrase;

    CertificateAndKeyFiles(
            Config config, Setting<String> certificate, Setting<String> key, Setting<String> pass) {
        for (Setting<String> needed : List.of(certificate, key)) {
            if (config.get(needed).isEmpty()) {
                throw new ConfigException("TLS needs " + needed);
            }
        }
        certificateFile = PemFile.named(certificate, config);
        keyFile = PemFile.named(key, config);
        passphrase = config.get(pass);
    }

    /**
     * Reads both files. As in OpenSSL, a single certificate gets the rest of its chain from the CA
     * certificates.
     */
    SingleKeyManager load(List<X509Certificate> authorities) {
        List<X509Certificate> chain = new ArrayList<>(certificateFile.certificates());
        PrivateKey key = readKey(chain.get(0).getPublicKey());
        for (boolean growing = chain.size() == 1; growing; ) {
            X509Certificate last = chain.get(chain.size() - 1);
            growing =
                    authorities.stream()
                            .filter(issuer ->
                                    !chain.contains(issuer) && ChainSearch.signed(issuer, last))
                            .findFirst()
                            .map(chain::add)
                            .orElse(false);
        }
        return new SingleKeyManager(key, chain);
    }

    private PrivateKey readKey(PublicKey certified) {
        String signature = SIGNATURES.get(certified.getAlgorithm());
        if (signature == null) {
            throw certificateFile.error(
                    "its key is " + certified.getAlgorithm() + ", and not RSA, EC or EdDSA");
        }
        PemFile.Block block =
                keyFile.blocks().stream()
                        .filter(candidate -> candidate.label().endsWith("PRIVATE KEY"))
                        .findFirst()
                        .orElseThrow(() -> keyFile.error("it has no PRIVATE KEY in PEM form"));
        byte[] plain = decrypt(block);
        try {
            boolean isBare = block.label().startsWith("RSA ") || block.label().startsWith("EC ");
            var spec = new PKCS8EncodedKeySpec(isBare ? wrapInPkcs8(plain, certified) : plain);
            PrivateKey key = KeyFactory.getInstance(certified.getAlgorithm()).generatePrivate(spec);
            if (arePair(key, certified, Signature.getInstance(signature))) {
                return key;
            }
        } catch (GeneralSecurityException ignored) {
            // A key of another kind fails to parse, where one of the same kind fails to match.
        }
        throw keyFile.error(
                "it is not a usable key for the first certificate in "
                        + FileNames.text(certificateFile.path()));
    }

    private byte[] decrypt(PemFile.Block block) {
        boolean isPkcs8 = block.label().startsWith("ENCRYPTED ");
        if (!isPkcs8 && block.cipher().isEmpty()) {
            return block.bytes();
        } else if (passphrase.isEmpty()) {
            throw keyFile.error("it is encrypted, so set " + keyFile.directive() + "-pass");
        }
        try {
            byte[] plain =
                    isPkcs8
                            ? EncryptedKeys.openPkcs8(block.bytes(), passphrase)
                            : EncryptedKeys.openTraditional(block, passphrase);
            var unused =
                    Der.parse(plain).items(); // One wrong passphrase in 256 gives valid padding.
            return plain;
        } catch (NoSuchAlgorithmException e) {
            throw keyFile.error(
                    "its encryption is not supported; convert it with openssl pkcs8 -topk8");
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw keyFile.error(keyFile.directive() + "-pass does not open it");
        }
    }

    /**
     * Wraps a PKCS#1 or SEC1 key in PKCS#8, with the algorithm and curve that the certificate
     * names.
     */
    private static byte[] wrapInPkcs8(byte[] key, PublicKey certified)
            throws GeneralSecurityException {
        Der version = new Der(Der.INTEGER, new byte[] {0});
        Der algorithm = Der.parse(certified.getEncoded()).item(0);
        return Der.sequence(version, algorithm, new Der(Der.OCTET_STRING, key)).encode();
    }

    private static boolean arePair(PrivateKey key, PublicKey certified, Signature signer)
            throws GeneralSecurityException {
        signer.initSign(key);
        signer.update((byte) 0);
        byte[] signature = signer.sign();
        signer.initVerify(certified);
        signer.update((byte) 0);
        return signer.verify(signature);
    }
}
