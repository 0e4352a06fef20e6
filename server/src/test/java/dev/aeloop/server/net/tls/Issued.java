package dev.aeloop.server.net.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import javax.security.auth.x500.X500Principal;

/** A certificate that a test has made, with its keys. */
record Issued(X509Certificate certificate, KeyPair keys) {
    static final Der CLIENT_AUTH = usage("2b06010505070302");
    static final Der SERVER_AUTH = usage("2b06010505070301");
    static final Der ANY_USAGE = usage("551d2500");
    static final Der CA = extension("551d13", Der.sequence(hex(0x01, "ff")));
    static final Der NOT_CA = extension("551d13", Der.sequence());
    static final Der LAST_CA = extension("551d13", Der.sequence(hex(0x01, "ff"), hex(0x02, "00")));
    static final Der ONLY_SIGNS_DATA = extension("551d0f", hex(0x03, "0780"));
    static final Der UNKNOWN_CRITICAL = extension("2a0304", hex(0x05, ""));

    private static final Der ECDSA_SHA256 = Der.sequence(hex(0x06, "2a8648ce3d040302"));

    /** What is to be certified. By default it is valid from 2020 to 2120. */
    static final class Request {
        private final String subject;
        private final Der[] extensions;
        private KeyPair keys;
        private int firstYear = 2020;
        private int lastYear = 2120;

        private Request(String subject, Der... extensions) {
            this.subject = subject;
            this.extensions = extensions;
        }

        Request valid(int from, int to) {
            firstYear = from;
            lastYear = to;
            return this;
        }

        Request withKeysOf(Issued other) {
            keys = other.keys;
            return this;
        }

        Issued selfSigned() {
            return by(null);
        }

        Issued by(Issued issuer) {
            try {
                KeyPair own = keys != null ? keys : newKeys();
                Der signed = toBeSigned(own, issuer);
                var signer = Signature.getInstance("SHA256withECDSA");
                signer.initSign((issuer == null ? own : issuer.keys).getPrivate());
                signer.update(signed.encode());
                Der signature = hex(0x03, "00" + HexFormat.of().formatHex(signer.sign()));
                var bytes =
                        new ByteArrayInputStream(
                                Der.sequence(signed, ECDSA_SHA256, signature).encode());
                var factory = CertificateFactory.getInstance("X.509");
                return new Issued((X509Certificate) factory.generateCertificate(bytes), own);
            } catch (GeneralSecurityException e) {
                throw new AssertionError(e);
            }
        }

        private Der toBeSigned(KeyPair own, Issued issuer) throws GeneralSecurityException {
            var name = new X500Principal(subject);
            var issuerName = issuer == null ? name : issuer.certificate.getSubjectX500Principal();
            List<Der> fields = new ArrayList<>();
            if (extensions.length > 0) {
                fields.add(wrap(0xa0, hex(0x02, "02")));
            }
            fields.add(hex(0x02, "01" + HexFormat.of().toHexDigits(own.hashCode() ^ lastYear)));
            fields.add(ECDSA_SHA256);
            fields.add(Der.parse(issuerName.getEncoded()));
            fields.add(Der.sequence(newYear(firstYear), newYear(lastYear)));
            fields.add(Der.parse(name.getEncoded()));
            fields.add(Der.parse(own.getPublic().getEncoded()));
            if (extensions.length > 0) {
                fields.add(wrap(0xa3, Der.sequence(extensions)));
            }
            return Der.sequence(fields.toArray(Der[]::new));
        }
    }

    /** With no extension, the certificate is of version 1. */
    static Request named(String subject, Der... extensions) {
        return new Request(subject, extensions);
    }

    static Der alternatives(Der... names) {
        return extension("551d11", Der.sequence(names));
    }

    static Der permitting(Der base) {
        return extension("551d1e", Der.sequence(wrap(0xa0, Der.sequence(base))));
    }

    static Der excluding(Der base) {
        return extension("551d1e", Der.sequence(wrap(0xa1, Der.sequence(base))));
    }

    static Der email(String address) {
        return new Der(0x81, address.getBytes(US_ASCII));
    }

    static Der dns(String host) {
        return new Der(0x82, host.getBytes(US_ASCII));
    }

    static Der uri(String text) {
        return new Der(0x86, text.getBytes(US_ASCII));
    }

    static Der ip(String digits) {
        return hex(0x87, digits);
    }

    static Der directory(String name) {
        return new Der(0xa4, new X500Principal(name).getEncoded());
    }

    /** Writes the certificates, and the first one's key. */
    static String write(Path file, List<Issued> chain)
            throws IOException, GeneralSecurityException {
        var text =
                new StringBuilder(pem("PRIVATE KEY", chain.get(0).keys.getPrivate().getEncoded()));
        for (Issued each : chain) {
            text.append(pem("CERTIFICATE", each.certificate.getEncoded()));
        }
        return Files.writeString(file, text).toString();
    }

    private static String pem(String label, byte[] bytes) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes);
        return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        var generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        return generator.generateKeyPair();
    }

    private static Der newYear(int year) {
        return year < 2050
                ? new Der(0x17, (year % 100 + "0101000000Z").getBytes(US_ASCII))
                : new Der(0x18, (year + "0101000000Z").getBytes(US_ASCII));
    }

    private static Der usage(String identifier) {
        Der value = new Der(Der.OCTET_STRING, Der.sequence(hex(0x06, identifier)).encode());
        return Der.sequence(hex(0x06, "551d25"), value);
    }

    /** Makes a critical extension. */
    private static Der extension(String identifier, Der value) {
        return Der.sequence(
                hex(0x06, identifier), hex(0x01, "ff"), new Der(Der.OCTET_STRING, value.encode()));
    }

    private static Der wrap(int tag, Der item) {
        return new Der(tag, item.encode());
    }

    private static Der hex(int tag, String digits) {
        return new Der(tag, HexFormat.of().parseHex(digits));
    }
}
