package dev.aeloop.server.net.tls;

import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * What OpenSSL requires of each certificate in a chain, the trusted ones included. The JDK takes
 * little more than a name and a key from the first trusted one, and ignores those above it.
 */
final class ChainRules {
    /** The peer's role, with the extended key usages that permit it. */
    enum Purpose {
        CLIENT(Set.of("1.3.6.1.5.5.7.3.2")),
        /** Besides serverAuth, the two old usages for "server gated cryptography". */
        SERVER(Set.of("1.3.6.1.5.5.7.3.1", "2.16.840.1.113730.4.1", "1.3.6.1.4.1.311.10.3.3"));

        @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
        private final Set<String> usages;

        Purpose(Set<String> usages) {
            this.usages = usages;
        }
    }

    private static final String BASIC_CONSTRAINTS = "2.5.29.19";
    private static final int KEY_CERT_SIGN = 5;

    private static final Set<String> KNOWN_EXTENSIONS =
            Set.of(
                    BASIC_CONSTRAINTS,
                    NameConstraints.EXTENSION,
                    NameConstraints.ALTERNATIVE_NAMES,
                    "2.5.29.15", // keyUsage
                    "2.5.29.31", // cRLDistributionPoints
                    "2.5.29.32", // certificatePolicies
                    "2.5.29.33", // policyMappings
                    "2.5.29.36", // policyConstraints
                    "2.5.29.37", // extKeyUsage
                    "2.5.29.54", // inhibitAnyPolicy
                    "1.3.6.1.5.5.7.48.1.5", // ocspNoCheck
                    "2.16.840.1.113730.1.1"); // nsCertType

    private ChainRules() {}

    /** Checks a chain whose signatures are sound, from the peer's own certificate upwards. */
    static void check(List<X509Certificate> chain, Purpose purpose, Instant now)
            throws CertificateException {
        for (int i = 0; i < chain.size(); i++) {
            X509Certificate certificate = chain.get(i);
            require(!hasExpired(certificate, now), certificate, "has expired");
            require(
                    !now.isBefore(certificate.getNotBefore().toInstant()),
                    certificate,
                    "is not valid yet");
            Set<String> critical = certificate.getCriticalExtensionOIDs();
            require(
                    critical == null || KNOWN_EXTENSIONS.containsAll(critical),
                    certificate,
                    "has an unknown critical extension");
            List<String> usages = certificate.getExtendedKeyUsage();
            require(
                    usages == null || !Collections.disjoint(usages, purpose.usages),
                    certificate,
                    "has an extended key usage that rules this use out");
            if (i > 0) {
                checkIssuer(certificate, chain.subList(0, i), i == chain.size() - 1);
            }
        }
    }

    static boolean hasExpired(X509Certificate certificate, Instant now) {
        return now.isAfter(certificate.getNotAfter().toInstant());
    }

    static boolean isSelfIssued(X509Certificate certificate) {
        return certificate.getSubjectX500Principal().equals(certificate.getIssuerX500Principal());
    }

    private static void checkIssuer(
            X509Certificate issuer, List<X509Certificate> below, boolean isTop)
            throws CertificateException {
        boolean[] keyUsage = issuer.getKeyUsage();
        require(keyUsage == null || keyUsage[KEY_CERT_SIGN], issuer, "may not sign certificates");
        // A self-issued certificate, as from a CA's key rollover, is exempt from the path length
        // and the name constraints.
        List<X509Certificate> middle =
                below.stream().skip(1).filter(each -> !isSelfIssued(each)).toList();
        if (issuer.getExtensionValue(BASIC_CONSTRAINTS) == null) {
            boolean isOldRoot = issuer.getVersion() == 1 && isSelfIssued(issuer);
            require(isTop && (isOldRoot || keyUsage != null), issuer, "is not a CA");
        } else {
            require(issuer.getBasicConstraints() >= 0, issuer, "is not a CA");
            require(
                    issuer.getBasicConstraints() >= middle.size(),
                    issuer,
                    "allows fewer authorities below it");
        }
        try {
            var constraints = new NameConstraints(issuer);
            String breach = "has a name outside the constraints of " + name(issuer);
            require(constraints.allow(below.get(0), true), below.get(0), breach);
            for (X509Certificate authority : middle) {
                require(constraints.allow(authority, false), authority, breach);
            }
        } catch (InvalidKeySpecException | IllegalArgumentException e) {
            throw new CertificateException("a name or a name constraint is malformed", e);
        }
    }

    private static void require(boolean holds, X509Certificate certificate, String otherwise)
            throws CertificateException {
        if (!holds) {
            throw new CertificateException(
                    "the certificate " + name(certificate) + " " + otherwise);
        }
    }

    private static String name(X509Certificate certificate) {
        return "'" + certificate.getSubjectX500Principal().getName() + "'";
    }
}
